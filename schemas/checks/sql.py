"""SQL files, with the platform records filled in.

A file may write `IN ($feeds)` and `IN ($chats)`, and select from `$platforms` (`platform`, `kind`) and from
`$actions` (`platform`, `signal`, `action`). `$standing_by_key` is the branches of a CASE from a standing fact's key to
its column.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template

from personaworlds.schemas.platforms import CHAT_PLATFORMS, FEEDS, PLATFORMS, manner_column
from personaworlds.schemas.tables.storylines import STANDING
from personaworlds.schemas.vocabulary import Signal, sql_list


def sql_files(package: str) -> dict[str, list[str]]:
    """The lines of each SQL file in a package, by the file's name without `.sql`."""
    found = sorted((file for file in files(package).iterdir() if file.name.endswith(".sql")), key=lambda f: f.name)
    return {
        file.name.removesuffix(".sql"): Template(file.read_text("utf-8")).safe_substitute(_platform_sql()).splitlines()
        for file in found
    }


@cache
def _platform_sql() -> dict[str, str]:
    platforms = _values((name, platform.kind, manner_column(name)) for name, platform in PLATFORMS.items())
    actions = _values(
        (name, signal, action)
        for name, platform in PLATFORMS.items()
        for signal in Signal
        for action in platform.observed_actions(signal)
    )
    return {
        "feeds": sql_list(FEEDS),
        "standing_by_key": " ".join(f"WHEN '{key}' THEN \"{key}\"" for key in STANDING),
        "chats": sql_list(CHAT_PLATFORMS),
        # Only the platforms of the release in hand: one built before a feed was added has no column for that feed.
        "platforms": f"""(
            SELECT platform, kind FROM {platforms} AS records (platform, kind, manner_column)
            WHERE kind <> 'feed' OR manner_column IN (SELECT column_name FROM (DESCRIBE profiles))
        )""",
        "actions": f"(FROM {actions} AS records (platform, signal, action))",
    }


def _values(rows: Iterable[Iterable[str]]) -> str:
    return "(VALUES " + ", ".join(f"({sql_list(row)})" for row in rows) + ")"
