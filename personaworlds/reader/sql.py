"""DuckDB, set up the same way wherever a release is queried, and the as-of macros."""

from collections.abc import Container
from textwrap import dedent

import duckdb

from personaworlds.schemas.tables import TABLES

SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false"
# Other views read these, so their macros are created first.
TIMELINE = ("events", "messages")


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(SESSION)
    return database


def macros(tables: Container[str]) -> dict[str, str]:
    """The as-of macro of each of these tables that has one. A release's own `views.sql` is data, and is never run."""
    return {
        name: f"-- {view.description}\nCREATE OR REPLACE MACRO {name}_as_of(t) AS TABLE\n{dedent(view.query).strip()};"
        for name in dict.fromkeys((*TIMELINE, *TABLES))
        if name in tables and (view := TABLES[name].as_of)
    }


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
