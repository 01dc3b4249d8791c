"""One part of every table, read back from its file and checked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import duckdb
import polars as pl

from personaworlds.pipeline.release.parquet import checksum
from personaworlds.pipeline.release.validation import structure
from personaworlds.pipeline.release.validation.contact_scan import contact_details
from personaworlds.pipeline.release.validation.database import shard_databases, shard_frames
from personaworlds.pipeline.release.validation.lookup import Frames
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.schemas.checks import sql_checks
from personaworlds.schemas.expectations import expectations
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.storage.location import Location

FILE_CHECKS = {
    "schemas": "Every file is there, opens as Parquet, and has its table's columns and types.",
    "sorted_by_user": "The rows of each file are in order of user.",
    "no_contact_details": "No text holds an e-mail address, phone number, card, IBAN, national id, IP address or URL.",
    **{rule.__name__: rule.__doc__ or "" for rule in structure.RULES},
}
EXAMPLES = 5


@dataclass
class ShardResult:
    """What the checks found in one shard. It is small, and adds up over shards."""

    offenders: dict[str, list[str]] = field(default_factory=dict)
    """For each failed check, a few offending keys."""
    checksums: dict[str, str] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    observed: int = 0
    shares: dict[str, list[tuple[str, float, float]]] = field(default_factory=dict)
    """For each expectation, rows of a label and its share's numerator and denominator."""


def check_shard(release: Location, part: int, scope: Scope, others: Frames) -> tuple[ShardResult, Frames]:
    """Checks one shard's files, given the items looked up for it. Returns the findings, and the tables as read."""
    result, tables, offenders = ShardResult(), {}, defaultdict(list)
    for table in scope.tables.values():
        own = part < table.parts(scope.shards)
        path = table.file(part if own else 0)
        try:
            content = (release / path).read_bytes()
            if own:
                result.checksums[path] = checksum(content)
            tables[table.name] = rows = pl.read_parquet(content)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            offenders["schemas"].append(f"{path} is missing or is not Parquet")
            continue
        offenders["schemas"] += _wrong_columns(path, table, rows)
        result.rows[table.name] = len(rows) if own else 0

    if not offenders["schemas"]:
        for table in scope.tables.values():
            if part < table.parts(scope.shards):
                frame = tables[table.name]
                if scope.applies("no_contact_details"):
                    offenders["no_contact_details"] += islice(contact_details(table, frame), EXAMPLES)
                if table.per_user and not frame["user_id"].is_sorted():
                    offenders["sorted_by_user"].append(table.file(part))
        complete = {name: TABLES[name].with_defaults(rows) for name, rows in tables.items()}
        views, numbered = shard_frames(scope, complete, others)
        for rule in structure.RULES:
            if scope.applies(rule.__name__):
                offenders[rule.__name__] += structure.offending_keys(rule, scope.tables, views, numbered, EXAMPLES)
        with shard_databases(views, numbered, scope.variables(part)) as (numeric, plain):
            for check in sql_checks():
                # The ids themselves are needed only by a query that reads their digits, or to name an offender.
                if scope.applies(check.name) and _offending_keys(numeric, check.query):
                    offenders[check.name] += _offending_keys(plain(), check.query)
            result.shares = {e.name: _shares(numeric, e.query) for e in expectations() if scope.applies(e.name)}
        result.observed = int((tables["events"]["origin"] == Origin.OBSERVED).sum())
    result.offenders = {name: keys[:EXAMPLES] for name, keys in offenders.items() if keys}
    return result, tables


def _wrong_columns(path: str, table: Table, rows: pl.DataFrame) -> Iterator[str]:
    found = rows.schema
    for name, expected in pl.Schema(table.schema).items():
        if found.get(name) != expected:
            yield f"{path}: {name} should be {expected}, but is {found.get(name, 'missing')}"


def _offending_keys(database: duckdb.DuckDBPyConnection, sql: str) -> list[str]:
    try:
        rows = database.sql(f"SELECT * FROM (\n{sql}\n) LIMIT {EXAMPLES}").to_arrow_table().to_pylist()
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        return [f"the check could not run: {str(error).splitlines()[0]}"]
    return [" ".join(f"{name}={value}" for name, value in row.items()) for row in rows]


def _shares(database: duckdb.DuckDBPyConnection, sql: str) -> list[tuple[str, float, float]]:
    rows = database.execute(sql).fetchall()
    return [(str(label), float(part or 0), float(whole or 0)) for label, part, whole in rows]
