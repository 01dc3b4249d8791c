"""Shares that the population should show. Each SQL file gives a shard's `label, part, whole`, summed over shards."""

import re
from dataclasses import dataclass

from personaworlds.schemas.checks.sql import sql_files

BOUNDS = re.compile(r"-- between (\S+) and (\S+), from (\d+) users?")


@dataclass(frozen=True)
class Expectation:
    name: str
    description: str
    low: float
    high: float
    min_users: int
    """A release with fewer users is not checked, as it can miss the bounds by chance alone."""
    query: str


def expectations() -> list[Expectation]:
    found = []
    for name, lines in sql_files(__name__).items():
        bounds = BOUNDS.match(lines[1])
        assert bounds, f"{name}.sql: the second line must give the bounds"
        low, high, users = bounds.groups()
        description, query = lines[0].removeprefix("-- "), "\n".join(lines)
        found.append(Expectation(name, description, float(low), float(high), int(users), query))
    return found
