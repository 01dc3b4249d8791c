"""`personaworlds show`"""

from argparse import ArgumentParser, Namespace
from datetime import datetime

from personaworlds.console import one_line, table_lines
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import add_release, as_of_time, find_user, positive
from personaworlds.pipeline.cli.release_summary import summary
from personaworlds.pipeline.cli.show_user import user_lines
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.reader.release import Release

ROWS_LISTED = 10


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    add_release(command)
    flag("user", nargs="?", metavar="USER", help="a user's pseudonym, or its first digits")
    flag("--as-of", metavar="TIME", help="only what was so before this ISO 8601 time (UTC unless it has a zone)")
    flag("--events", type=positive, default=40, metavar="N", help="how many of the latest events (default: 40)")


@names_damage("release")
def run(arguments: Namespace) -> None:
    stored = StoredRelease.read(arguments.release)
    release, as_of = stored.open(), None if arguments.as_of is None else as_of_time(arguments.as_of)
    if arguments.user:
        lines = user_lines(release, find_user(release, arguments.user), as_of, arguments.events)
    else:
        lines = [f"Version {release.version}: {stored.folder}", *summary(stored.manifest), *_overview(release, as_of)]
    print("\n".join(lines))


def _overview(release: Release, as_of: datetime | None) -> list[str]:
    database = release.duckdb()
    events, claims = ("events", "claims")
    if as_of:
        events, claims = (f"{table}_as_of('{as_of.isoformat()}')" for table in (events, claims))
    sections = {
        "Events by platform": f"SELECT platform, count(*) AS n FROM {events} GROUP BY ALL ORDER BY n DESC, 1",
        "Commonest likes": f"""
            SELECT label, count(*) AS n FROM {claims} JOIN topics ON topic_id = topic_ids[1]
            WHERE kind = 'interest' AND polarity = 'like' GROUP BY ALL ORDER BY n DESC, 1 LIMIT {ROWS_LISTED}""",
        "Users with the most claims (`show RELEASE USER` prints one)": f"""
            SELECT user_id, name, count(claim_id) AS n FROM users LEFT JOIN {claims} USING (user_id)
            GROUP BY ALL ORDER BY n DESC, 1 LIMIT {ROWS_LISTED}""",
    }
    lines = []
    for title, query in sections.items():
        rows = [[*map(one_line, row[:-1]), f"{row[-1]:,}"] for row in database.execute(query).fetchall()]
        lines += ["", title, *(table_lines(rows, indent="  ") or ["  none"])]
    return lines
