"""What must hold in every shard. A check is SQL that returns the keys of the offending rows."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from personaworlds.schemas.checks import structure
from personaworlds.schemas.checks.sql import sql_files
from personaworlds.schemas.table import Table


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    queries: tuple[str, ...]


def sql_checks(tables: Mapping[str, Table], empty: Container[str] = ()) -> list[Check]:
    """The checks that follow from these tables' definitions, then the SQL files beside this module."""
    filled = [table for table in tables.values() if table.name not in empty]
    derived = [
        Check(rule.__name__, rule.__doc__ or "", tuple(sql for table in filled for sql in rule(table, tables)))
        for rule in structure.RULES
    ]
    written = [
        Check(name, lines[0].removeprefix("-- "), ("\n".join(lines).rstrip("; \n"),))
        for name, lines in sql_files(__name__).items()
    ]
    return derived + written
