"""`personaworlds export`"""

from argparse import ArgumentParser, Namespace

import polars as pl

from personaworlds.console import counted
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import add_release, find_user, positive
from personaworlds.pipeline.release.export import export
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.release import Release, files_of, open_release
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.sampling import stable_sample


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("--format", required=True, choices=("personamem-v3", "jsonl"))
    command.add_argument("--out", required=True, metavar="DIR", help="an earlier export there is replaced")
    who = command.add_mutually_exclusive_group()
    who.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many (default: all)")
    who.add_argument("--user", action="append", metavar="USER", help="a pseudonym or its first digits; may be repeated")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")


@names_damage("release")
def run(arguments: Namespace) -> None:
    release, out = open_release(arguments.release), Location.of(arguments.out)
    require_outside_releases(out)
    users = _select_users(release, arguments.user or [], arguments.split, arguments.users)
    export(release, users, arguments.format, out)
    print(f"Exported {counted(len(users), 'user')} of version {release.version} as {arguments.format}: {out}")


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
