"""What must hold in every shard. A check is SQL that returns the keys of the offending rows."""

from dataclasses import dataclass
from functools import cache

from personaworlds.schemas.checks.sql import sql_files


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    query: str


@cache
def sql_checks() -> list[Check]:
    """The SQL files beside this module."""
    return [
        Check(name, lines[0].removeprefix("-- "), "\n".join(lines).rstrip("; \n"))
        for name, lines in sql_files(__name__).items()
    ]
