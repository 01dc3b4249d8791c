"""`personaworlds forget`: adds tombstones, publishes a version without the users, and can withdraw older versions.

Each step reads from the files what is left to do, so the same command finishes a run that was cut short.
"""

import secrets
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import polars as pl

from personaworlds.console import counted, say, warn
from personaworlds.pipeline.cli.flags import add_work
from personaworlds.pipeline.cli.release_summary import summary
from personaworlds.pipeline.config import load_settings
from personaworlds.pipeline.release.forgetting.purge import purge
from personaworlds.pipeline.release.forgetting.request import ForgetRequest, VersionSearch, available_keys, read_raw_ids
from personaworlds.pipeline.release.forgetting.rewrite import known_tables, topics_with_items, without_users
from personaworlds.pipeline.release.layout import OUT
from personaworlds.pipeline.release.publishing.publish import publish
from personaworlds.pipeline.release.publishing.staging import discard_staged
from personaworlds.pipeline.release.versions import StoredRelease, Version, newest
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.pipeline.workdir.layout import RUNS
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.reader.release import LATEST
from personaworlds.schemas.errors import InputError
from personaworlds.storage.ownership import require_writable


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("out", metavar="DIR", help="the build's --out folder")
    who = command.add_mutually_exclusive_group(required=True)
    who.add_argument("--user", action="append", metavar="RAW_ID", help="a user's id as the log has it; may be repeated")
    who.add_argument("--users-file", metavar="FILE", help="such ids, one a line")
    command.add_argument("--purge", action="store_true", help="also withdraw the versions that hold them")
    command.add_argument("--allow-unknown", action="store_true", help="go on although no version has any of them")
    add_work(command)
    command.add_argument("--config", metavar="FILE.toml", help="the build's settings, read only for privacy.key_uri")
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="one setting, over the file's")


def run(arguments: Namespace) -> None:
    folders = Folders.of(arguments.out, arguments.work)
    keys = available_keys(load_settings(arguments.config, arguments.set).privacy.key_uri, folders)
    request = ForgetRequest(read_raw_ids(arguments.user, arguments.users_file), keys)
    folders.require_writable()
    with folders.locked():
        last = newest(folders.out)
        if last is None:
            raise InputError(f"{folders.out} has no published version. Name a build's --out folder.")
        if last.manifest.synthetic:
            _keep_out_of_later_builds(request, last, folders, arguments.purge)
            return
        known_tables(last.manifest)
        OUT.at(folders.out).require_room([LATEST])
        users, found = request.pseudonyms_in(last).drop_nulls(), request.search(folders.out)
        for version in found.holding if arguments.purge else ():
            require_writable(folders.out / str(version))
        tombstones = _add_tombstones(request, found, last, folders, arguments.allow_unknown)
        _publish_without(users, tombstones, last, folders)
        if arguments.purge:
            purge(found.holding, folders)
    _report_older_versions(found, arguments.purge)
    print("Reports, exports and evaluation results made earlier still hold them. Delete those, or make them again.")


def _keep_out_of_later_builds(request: ForgetRequest, last: StoredRelease, folders: Folders, clear: bool) -> None:
    """For a synthetic release, which has nobody to take out."""
    if request.raw_ids.is_in(last.files.user_ids().implode()).any():
        raise InputError("That is the id of a synthetic person, who stands for nobody. Give the log's own id.")
    _save_tombstones(Tombstones.load(folders.work, at_least=last.manifest.counts.tombstones), request, folders)
    if clear:
        purge([], folders)
    print(
        f"There is nobody to remove: the people of version {last.manifest.version} are synthetic. It stays as it is.",
        f"Later builds will learn nothing from {counted(len(request.raw_ids), 'user')}. The release cannot tell "
        "whether the log has those ids, so check them.",
        f"Keep {Tombstones.file(folders.work)}: later builds need it.",
        sep="\n",
    )


def _add_tombstones(
    request: ForgetRequest, found: VersionSearch, last: StoredRelease, folders: Folders, allow_unknown: bool
) -> Tombstones:
    earlier = Tombstones.load(folders.work, at_least=last.manifest.counts.tombstones)
    covered = earlier.cover(request.raw_ids)
    unknown = request.raw_ids.filter(~(found.found | covered))
    if len(unknown) == len(request.raw_ids) and not allow_unknown:
        raise InputError(_nobody_found(unknown, found, last))
    if len(unknown):
        warn(f"No user was found for {len(unknown):,} of the ids. Later builds will leave those out all the same.")
    if len(earlier.marks) - covered.sum() > last.manifest.counts.tombstones:
        warn("An earlier `forget` of other users did not finish. Run it again, or `build`, to take them out too.")
    return _save_tombstones(earlier, request, folders)


def _save_tombstones(earlier: Tombstones, request: ForgetRequest, folders: Folders) -> Tombstones:
    if earlier.cover(request.raw_ids).all():
        return earlier
    if discard_staged(folders):
        say("The staged release is discarded, as it may hold these users. Run `build --stage` again.")
    tombstones = earlier.plus(request.raw_ids)
    tombstones.save(folders.work)
    return tombstones


def _nobody_found(raw_ids: pl.Series, found: VersionSearch, last: StoredRelease) -> str:
    if raw_ids.is_in(last.files.user_ids().implode()).any():
        return "That is a pseudonym. `forget` takes the log's own id, by which later builds know the user."
    unsearched = f" ({_versions(list(found.unsearched))} could not be searched)" if found.unsearched else ""
    return (
        f"No such user was found in any version{unsearched}, so nothing was changed. Give ids exactly as the log has "
        "them, or add --allow-unknown to keep these out of later builds."
    )


def _publish_without(users: pl.Series, tombstones: Tombstones, last: StoredRelease, folders: Folders) -> None:
    run_name, draft = secrets.token_hex(8), last
    try:
        if len(users) or len(tombstones.marks) > last.manifest.counts.tombstones:
            draft = without_users(last, users, len(tombstones.marks), folders.runs / f"{run_name}/release")
        new, is_new = publish(draft, folders.out)
    finally:
        RUNS.at(folders.runs).delete_with_folder(lambda path: path.startswith(run_name))
    if not is_new:
        print(f"Version {new.manifest.version} is already without them: {new.folder}")
        return
    items = last.manifest.tables["items"].rows - new.manifest.tables["items"].rows
    without = f"{counted(len(users), 'user')} and {counted(items, 'item')}"
    print(f"Published version {new.manifest.version}, without {without}: {new.folder}")
    print(*summary(new.manifest), f"Keep {Tombstones.file(folders.work)}: later builds need it.", sep="\n")
    if new.manifest.counts.users and (empty := topics_with_items(last) - topics_with_items(new)):
        warn(f"The labels and terms of {counted(len(empty), 'topic')} come from their items alone. `build` drops them.")


def _report_older_versions(found: VersionSearch, purged: bool) -> None:
    if purged:
        withdrew = f"Withdrew {_versions(found.holding)}" if found.holding else "Found no version to withdraw"
        print(f"{withdrew}, and cleared the work folder's runs, caches and logs.")
    elif found.holding:
        print(f"They are still in {_versions(found.holding)}. To withdraw that data, run this again with --purge.")
    elif not found.unsearched:
        print("No older version holds them.")
    for version, reason in found.unsearched.items():
        warn(f"Version {version} may still hold them, and was left as it is. {reason}")


def _versions(versions: Sequence[Version]) -> str:
    return f"version{'s' * (len(versions) > 1)} {', '.join(map(str, versions))}"
