"""`personaworlds export`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import polars as pl

from personaworlds.console import counted, warn
from personaworlds.harness.labelled_tasks import memory_tasks
from personaworlds.harness.task_set import select_tasks, stratified_sample
from personaworlds.harness.training.episode_file import EPISODES, EPISODES_FILE, write_episodes
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import add_release, find_user, positive
from personaworlds.pipeline.release.blind import write_blind_copy
from personaworlds.pipeline.release.export import EXPORT, FORMATS, export
from personaworlds.pipeline.release.longmemeval import export_longmemeval
from personaworlds.pipeline.release.versions import StoredRelease, require_outside_releases
from personaworlds.reader.release import Release, files_of, open_release, withheld_users
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.transforms.exports.longmemeval import FITS_THE_FORMAT
from personaworlds.transforms.sampling import stable_sample

# As many as LongMemEval has. Each repeats its history, so all of a release's would take gigabytes.
LONGMEMEVAL_QUESTIONS = 500
# Every seed below this can be tried.
GUESSABLE_SEEDS = 2**40


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    formats = ("personamem-v3", "jsonl", "longmemeval", "episodes", "blind")
    command.add_argument("--format", required=True, choices=formats)
    command.add_argument("--out", required=True, metavar="DIR", help="an earlier export there is replaced")
    who = command.add_mutually_exclusive_group()
    who.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many (default: all)")
    who.add_argument("--user", action="append", metavar="USER", help="a pseudonym or its first digits; may be repeated")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")
    command.add_argument("--types", action="extend", nargs="+", metavar="TYPE,...", help="longmemeval: only these")
    limit_help = f"longmemeval: a stable sample of tasks, even across types (default: {LONGMEMEVAL_QUESTIONS})"
    command.add_argument("--limit", type=positive, metavar="N", help=limit_help)


@names_damage("release")
def run(arguments: Namespace) -> None:
    release, out = open_release(arguments.release), Location.of(arguments.out)
    if arguments.format != "longmemeval" and (arguments.types or arguments.limit):
        raise InputError("--types and --limit are for --format longmemeval. Leave them out.")
    if arguments.format == "blind":
        _export_blind(arguments, out)
        return
    require_outside_releases(out)
    users = _select_users(release, arguments.user or [], arguments.split, arguments.users)
    if arguments.format == "longmemeval":
        _export_longmemeval(arguments, release, users, out)
        return
    if arguments.format == "episodes":
        _export_episodes(arguments, release, users, out)
        return
    if "truth" in FORMATS[arguments.format].folders and users.is_in(withheld_users(release).implode()).any():
        raise InputError(
            f"{arguments.release} is a blind copy, without the test users' labels that {arguments.format} needs. "
            "Pass --split train or --split validation."
        )
    export(release, users, arguments.format, out)
    EPISODES.at(out).delete()
    print(f"Exported {counted(len(users), 'user')} of version {release.version} as {arguments.format}: {out}")


def _export_blind(arguments: Namespace, out: Location) -> None:
    if arguments.users or arguments.user or arguments.split:
        raise InputError("A blind copy holds every user. Leave out --users, --user and --split.")
    full = StoredRelease.read(arguments.release)
    blind = write_blind_copy(full, out).blind
    assert blind
    print(f"Wrote version {full.manifest.version} without the answers to {counted(blind.tasks, 'test task')}: {out}")
    if blind.left_out:
        print(f"Left out of the test split, as later events could answer them: {', '.join(blind.left_out)}")
    print(f"To score a file of predictions:\n  {blind.scoring_command}")
    if full.manifest.settings["seed"] < GUESSABLE_SEEDS:
        warn(
            "This release's seed is easy to guess, and with it the program's own code can work out the answers from "
            "the copy. Build with a large random `seed`; docs/releases.md says what remains even then."
        )


def _export_longmemeval(arguments: Namespace, release: Release, users: pl.Series, out: Location) -> None:
    types = [name.strip() for names in arguments.types or () for name in names.split(",") if name.strip()]
    tasks = select_tasks(release, types, arguments.split).tasks
    tasks = tasks.filter(FITS_THE_FORMAT, pl.col("user_id").is_in(users.implode()))
    if tasks.is_empty():
        raise InputError("No task is left. Widen the users or the types; LongMemEval has no rankings or tool calls.")
    chosen = stratified_sample(tasks, arguments.limit or LONGMEMEVAL_QUESTIONS)
    file = export_longmemeval(release, chosen, out)
    EPISODES.at(out).delete()
    print(f"Exported {len(chosen):,} of {counted(len(tasks), 'question')}, {file.info().size / 1e6:,.1f} MB: {file}")
    if len(chosen) < len(tasks) and not arguments.limit:
        print("A higher --limit takes more.")


def _export_episodes(arguments: Namespace, release: Release, users: pl.Series, out: Location) -> None:
    task_set = memory_tasks(release, arguments.split)
    task_set = replace(task_set, tasks=task_set.tasks.filter(pl.col("user_id").is_in(users.implode())))
    if task_set.tasks.is_empty():
        raise InputError("None of these users has a task on tastes or on chats. Take more users.")
    EPISODES.at(out).require_room([EPISODES_FILE])
    require_writable(out)
    EXPORT.at(out).delete()  # An export replaces an earlier one of any format.
    file = write_episodes(task_set, out)
    episodes = counted(task_set.tasks["user_id"].n_unique(), "episode")
    print(f"Exported {episodes} with {counted(len(task_set.tasks), 'task')}, {file.info().size / 1e6:,.1f} MB: {file}")


def _select_users(release: Release, named: list[str], split: str | None, size: int | None) -> pl.Series:
    """The named users, or a stable sample that takes users with questions first."""
    users = release.polars("users").filter(pl.col("split") == split if split else True)["user_id"]
    if named:
        chosen = pl.Series([find_user(release, start) for start in named]).unique().sort()
        if outside := chosen.filter(~chosen.is_in(users.implode())).to_list():
            raise InputError(f"The user {outside[0]} is not in the {split} split. Leave out --split.")
        return chosen
    if users.is_empty():
        raise InputError(f"Version {release.version} has no users{f' in the {split} split' if split else ''}.")
    has_questions = size and "questions" in release.tables
    asked = pl.Series(files_of(release).read("questions", columns=["user_id"])["user_id"]) if has_questions else ()
    return stable_sample(users, size, prefer=asked)
