"""Every command and flag."""

import argparse

RELEASE = "a version folder, or a build's --out folder for its latest version"
WORK = "the private folder for the key, spill, caches and reports (default: DIR.work)"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="personaworlds",
        description="Turns engagement logs into pseudonymized, versioned Parquet worlds with evidence-backed claims.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input or usage, 3 the run failed, 130 interrupted.",
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for declare in (
        _build,
        _publish,
        _validate,
        _show,
        _report,
        _sql,
        _simulate,
        _diff,
        _forget,
        _export,
        _eval,
        _serve,
        _study,
    ):
        summary = declare.__doc__
        name = declare.__name__.lstrip("_")
        declare(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return top


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _build(command: argparse.ArgumentParser) -> None:
    """build, check and publish a release from a log"""
    command.epilog = "Whatever follows -- goes to Beam."
    command.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders or globs: CSV, TSV, JSON, Parquet")
    command.add_argument(
        "--out", required=True, metavar="DIR", help="the folder of versions; all of it may be published"
    )
    command.add_argument("--items", metavar="FILE", help="a catalogue with each item's text")
    command.add_argument("--config", metavar="FILE.toml", help="settings; see docs/settings.md")
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="one setting, over the file's")
    command.add_argument("--work", metavar="DIR", help=WORK)
    command.add_argument("--version", metavar="X.Y.Z", help="name the version (default: it follows the data)")
    command.add_argument("--stage", action="store_true", help="stop before publishing, in the work folder")
    command.add_argument("--dry-run", action="store_true", help="say what would be done, and write nothing")
    command.add_argument("--workers", type=positive, metavar="N", help="default: one per core, with 2 GB for each")
    command.add_argument(
        "--runner", default="local", metavar="NAME", help="local (default), flink, dataflow, or Beam's name for another"
    )
    command.add_argument("--allow-new-key", action="store_true", help="accept a key other than the last version's")
    command.add_argument(
        "--allow-new-embedder", action="store_true", help="accept an embedder other than the last version's"
    )


def _publish(command: argparse.ArgumentParser) -> None:
    """release what `build --stage` left for review"""
    command.add_argument("out", metavar="DIR", help="the build's --out folder")
    command.add_argument("--work", metavar="DIR", help=WORK)


def _validate(command: argparse.ArgumentParser) -> None:
    """run a release's checks again"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("--json", action="store_true", help="print the results for a program")


def _show(command: argparse.ArgumentParser) -> None:
    """print a release's summary, or one user's claims, evidence and timeline"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("user", nargs="?", metavar="USER", help="a user's pseudonym, or its first digits")
    command.add_argument(
        "--as-of", metavar="TIME", help="only what was so before this ISO 8601 time (UTC unless it has a zone)"
    )
    command.add_argument(
        "--events", type=positive, default=40, metavar="N", help="how many of the latest events (default: 40)"
    )


def _report(command: argparse.ArgumentParser) -> None:
    """write a static site: an overview, and a page for each of some users"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("--out", required=True, metavar="DIR", help="an earlier report there is replaced")
    who = command.add_mutually_exclusive_group()
    who.add_argument("--users", type=positive, default=12, metavar="N", help="this many varied users (default: 12)")
    who.add_argument("--user", action="append", metavar="USER", help="a pseudonym or its first digits; may be repeated")


def _sql(command: argparse.ArgumentParser) -> None:
    """query a release with DuckDB; every table is a view"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("query", metavar="QUERY")
    command.add_argument("--format", choices=("table", "csv", "json"), default="table")


def _simulate(command: argparse.ArgumentParser) -> None:
    """write a synthetic hashtag feed, with its planted truth beside it"""
    command.add_argument("--users", type=positive, required=True, metavar="N")
    command.add_argument("--out", required=True, metavar="FILE", help="a .csv or .parquet file")
    command.add_argument("--seed", type=int, default=0, metavar="N")
    command.add_argument("--days", type=positive, default=28, metavar="N", help="default: 28")
    command.add_argument("--rows-per-user", type=positive, default=1100, metavar="N", help="on average (default: 1100)")
    command.add_argument(
        "--items", type=positive, metavar="N", help="the size of the catalogue (default: follows the rows)"
    )


def _diff(command: argparse.ArgumentParser) -> None:
    """tell what changed between two versions"""
    command.add_argument("old", metavar="OLD", help=RELEASE)
    command.add_argument("new", metavar="NEW", help="the same, for the version to compare it with")
    command.add_argument(
        "--examples", type=positive, default=5, metavar="N", help="of each kind of change (default: 5)"
    )
    command.add_argument("--json", action="store_true", help="print the changes for a program")


def _forget(command: argparse.ArgumentParser) -> None:
    """publish a version without some users, and keep them out of later builds"""
    command.add_argument("out", metavar="DIR", help="the build's --out folder")
    who = command.add_mutually_exclusive_group(required=True)
    who.add_argument("--user", action="append", metavar="RAW_ID", help="a user's id as the log has it; may be repeated")
    who.add_argument("--users-file", metavar="FILE", help="such ids, one a line")
    command.add_argument("--purge", action="store_true", help="also withdraw the versions that hold them")
    command.add_argument("--allow-unknown", action="store_true", help="go on although no version has any of them")
    command.add_argument("--work", metavar="DIR", help=WORK)
    command.add_argument("--config", metavar="FILE.toml", help="the build's settings, read only for privacy.key_uri")
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="one setting, over the file's")


def _export(command: argparse.ArgumentParser) -> None:
    """write users' histories in another layout"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("--format", required=True, choices=("personamem-v3", "jsonl"))
    command.add_argument("--out", required=True, metavar="DIR", help="an earlier export there is replaced")
    who = command.add_mutually_exclusive_group()
    who.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many (default: all)")
    who.add_argument("--user", action="append", metavar="USER", help="a pseudonym or its first digits; may be repeated")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")


def _eval(command: argparse.ArgumentParser) -> None:
    """run an agent on a release's tasks, or score a file of answers"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    who = command.add_mutually_exclusive_group(required=True)
    who.add_argument(
        "--agent",
        metavar="NAME",
        help="your own, as module:Class; random, no-history, recent, evidence, graph or oracle; "
        "or, with --model, long-context, text-memory, rag, mem0 or tools",
    )
    who.add_argument("--answers", metavar="FILE", help="a JSON line per task; see docs/evaluation.md")
    command.add_argument("--out", required=True, metavar="DIR", help="for the results; a run there is resumed")
    command.add_argument("--restart", action="store_true", help="discard the run that is there")
    command.add_argument("--types", action="extend", nargs="+", metavar="TYPE,...", help="only these types of task")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")
    command.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
    command.add_argument("--limit", type=positive, metavar="N", help="a stable sample of tasks, even across types")
    command.add_argument("--against", metavar="DIR", help="compare with the run there, on the tasks that both scored")
    profiles = ("own", "nearest", "middle", "far", "none")
    command.add_argument("--profile", choices=profiles, help="hand over this user's claims in place of the history")
    command.add_argument("--model", metavar="NAME", help="the model behind a built-in agent")
    command.add_argument("--judge", metavar="NAME", help="ask for free responses, and have this model judge them")
    command.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for both (default: OpenAI)")
    command.add_argument(
        "--max-tokens", type=positive, metavar="N", help="the most that the agent, or the judge, spends"
    )
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="see docs/evaluation.md")


def _serve(command: argparse.ArgumentParser) -> None:
    """serve one user's past to an MCP client, on standard input and output"""
    command.add_argument("release", metavar="RELEASE", help=RELEASE)
    command.add_argument("user", metavar="USER", help="a user's pseudonym, or its first digits")
    command.add_argument("--as-of", required=True, metavar="TIME", help="ISO 8601, in UTC unless it has a zone")
    command.add_argument("--log", metavar="FILE", help="also append posts and replies to this file, as JSON lines")


def _study(command: argparse.ArgumentParser) -> None:
    """run a study of memory on a release, and write its tables and plot"""
    from pipeline.study_arguments import STUDIES

    studies = command.add_subparsers(dest="study", required=True, metavar="STUDY")
    for name, declare in STUDIES.items():
        study = studies.add_parser(name, help=declare.__doc__, description=declare.__doc__, allow_abbrev=False)
        study.add_argument("release", metavar="RELEASE", help=RELEASE)
        study.add_argument("--out", required=True, metavar="DIR", help="for a CSV file per table, and plot.svg")
        study.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
        declare(study)
