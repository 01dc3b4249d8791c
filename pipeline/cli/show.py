"""`personaworlds show`"""

from argparse import ArgumentParser, Namespace
from datetime import datetime

import polars as pl

from personaworlds.console import one_line, table_lines
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.cli.release_summary import summary
from personaworlds.pipeline.cli.show_user import portrait
from personaworlds.pipeline.release.versions import Draft
from personaworlds.reader.as_of import in_utc
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

LISTED = 10
SHARD_DIGITS = 8


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("user", nargs="?", metavar="USER", help="a user's pseudonym, or its first digits")
    command.add_argument(
        "--as-of", metavar="TIME", help="only what was so before this ISO 8601 time (UTC unless it has a zone)"
    )
    command.add_argument(
        "--events", type=positive, default=40, metavar="N", help="how many of the latest events (default: 40)"
    )


def run(arguments: Namespace) -> None:
    draft = Draft.read(Location.of(arguments.release))
    release, as_of = draft.open(), _time(arguments.as_of)
    if arguments.user:
        lines = portrait(release, find_user(release, arguments.user), as_of, arguments.events)
    else:
        lines = [f"Version {release.version}: {draft.folder}", *summary(draft.manifest), *_overview(release, as_of)]
    print("\n".join(lines))


def find_user(release: Release, start: str) -> str:
    """The one pseudonym that starts with these digits."""
    start = start.lower()
    whole_shard_known = len(start) >= SHARD_DIGITS and set(start) <= set("0123456789abcdef")
    users = (
        files_of(release)
        .dataset("users", [files_of(release).shard_of(start)] if whole_shard_known else None)
        .to_table(["user_id"])
    )
    ids = pl.Series(users["user_id"])
    matches = ids.filter(ids.str.starts_with(start))
    if len(matches) == 1:
        return str(matches[0])
    problem = f"{len(matches):,} users' ids start that way; give more digits" if len(matches) else "No user has that id"
    raise InputError(f"{problem}. Ids here are pseudonyms, not the log's own; `show` without a user lists some.")


def _time(text: str | None) -> datetime | None:
    try:
        return None if text is None else in_utc(text)
    except (ValueError, OverflowError):
        raise InputError(f"--as-of {text}: expected a time such as 2026-04-03 or 2026-04-03T18:30.") from None


def _overview(release: Release, as_of: datetime | None) -> list[str]:
    database = release.duckdb()
    events, claims = ("events", "claims")
    if as_of:
        events, claims = (f"{table}_as_of('{as_of.isoformat()}')" for table in (events, claims))
    sections = {
        "Events by platform": f"SELECT platform, count(*) AS n FROM {events} GROUP BY ALL ORDER BY n DESC, 1",
        "Commonest likes": f"""
            SELECT label, count(*) AS n FROM {claims} JOIN topics ON topic_id = topic_ids[1]
            WHERE kind = 'interest' AND polarity = 'like' GROUP BY ALL ORDER BY n DESC, 1 LIMIT {LISTED}""",
        "Users with the most claims (`show RELEASE USER` prints one)": f"""
            SELECT user_id, name, count(claim_id) AS n FROM users LEFT JOIN {claims} USING (user_id)
            GROUP BY ALL ORDER BY n DESC, 1 LIMIT {LISTED}""",
    }
    lines = []
    for title, query in sections.items():
        rows = [[*map(one_line, row[:-1]), f"{row[-1]:,}"] for row in database.execute(query).fetchall()]
        lines += ["", title, *(table_lines(rows, indent="  ") or ["  none"])]
    return lines
