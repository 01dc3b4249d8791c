"""DuckDB, set up the same way wherever a release is queried."""

import re
from functools import cache
from importlib.resources import files

import duckdb

SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false"


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(SESSION)
    return database


@cache
def macros() -> dict[str, str]:
    """Each as-of macro's SQL, by the table that it shows. A release's own `views.sql` is never run: it is only data."""
    statements = files("personaworlds").joinpath("as_of.sql").read_text("utf-8").strip().split("\n\n")
    return {re.findall(r"MACRO (\w+)_as_of", statement)[0]: statement for statement in statements}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
