"""`personaworlds report`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from personaworlds.console import counted
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.eval_settings import results_folder
from personaworlds.pipeline.cli.flags import add_release, find_user, positive
from personaworlds.pipeline.release.report.runs import read_runs
from personaworlds.pipeline.release.report.sample import varied_users
from personaworlds.pipeline.release.report.site import write_site
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.reader.release import withheld_users
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("--out", required=True, metavar="DIR", help="an earlier report there is replaced")
    who = command.add_mutually_exclusive_group()
    who.add_argument("--users", type=positive, default=12, metavar="N", help="this many varied users (default: 12)")
    who.add_argument("--user", action="append", metavar="USER", help="a pseudonym or its first digits; may be repeated")
    runs_help = "the --out folders of eval on this release, whose answers are shown beside each question"
    command.add_argument("--runs", action="extend", nargs="+", default=[], metavar="RUN", help=runs_help)


@names_damage("release")
def run(arguments: Namespace) -> None:
    release = StoredRelease.read(arguments.release).open()
    named = list(dict.fromkeys(find_user(release, start) for start in arguments.user or ()))
    if withheld := set(named) & set(withheld_users(release)):
        raise InputError(
            f"A blind copy has no claims of the test user {min(withheld)}. Name another, or the full release."
        )
    runs = read_runs(release, [results_folder(folder) for folder in arguments.runs])
    users = named or varied_users(release, arguments.users, runs)
    index = write_site(release, users, Location.of(arguments.out), sampled=not named, runs=runs)
    address = Path(index.path).as_uri() if index.is_local else index
    print(f"Report on version {release.version}, with {counted(len(users), 'user page')}: {address}")
