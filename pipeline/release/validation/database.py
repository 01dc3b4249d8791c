"""One shard as DuckDB sees it: a view per table, with the rows of other parts for the items that its users saw."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from personaworlds.pipeline.release.validation.lookup import Frames
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.reader.sql import SESSION, connect, identifier
from personaworlds.transforms.privacy.packing import IDS


def shard_frames(scope: Scope, tables: Frames, others: Frames) -> tuple[Frames, Frames]:
    """The shard twice: as it is, and with numbers for ids, which join much faster.

    An item table also has the `others`, which were looked up in other parts. Its `own_` frame is without them.
    """
    views = tables | {f"own_{table.name}": tables[table.name] for table in scope.tables.values() if table.per_item}
    for name, theirs in others.items():
        views[name] = pl.concat([views[name], theirs.drop("shard")], how="diagonal", rechunk=True)
    columns = [column for table in scope.tables.values() for column in table.columns]
    users, items = (
        {key, *(column.name for column in columns if (column.references or "").endswith(f".{key}"))} for key in IDS
    )
    # Equal ids get equal codes for as long as any column of that type exists. Items are too many to code quickly.
    code = pl.Categorical(pl.Categories.random())
    coded = {name: _changed(rows, users, lambda ids: ids.cast(code)) for name, rows in views.items()}
    numbered = {name: _changed(rows, users, pl.Expr.to_physical) for name, rows in coded.items()}
    return views, {name: _changed(rows, items, _hashed) for name, rows in numbered.items()}


@contextmanager
def shard_databases(
    views: Frames, numbered: Frames, variables: dict[str, Any]
) -> Iterator[tuple[DuckDBPyConnection, Callable[[], DuckDBPyConnection]]]:
    """A connection to the numbered frames, and a function that gives one to the plain frames."""
    with connect() as numeric, numeric.cursor() as plain:
        numeric.execute(f"SET threads = {pl.thread_pool_size()}")
        yield _with_views(numeric, numbered, variables), cache(lambda: _with_views(plain, views, variables))


def _changed(rows: pl.DataFrame, names: set[str], change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Changes the values of those of the named columns that there are, also within lists."""
    return rows.with_columns(
        pl.col(name).list.eval(change(pl.element())) if kind == pl.List else change(pl.col(name))
        for name, kind in rows.schema.items()
        if name in names
    )


def _hashed(ids: pl.Expr) -> pl.Expr:
    """With under 20 digits, so that no query can take it for an id."""
    return pl.when(ids.is_not_null()).then(ids.hash() // 2)


def _with_views(database: DuckDBPyConnection, views: Frames, variables: dict[str, Any]) -> DuckDBPyConnection:
    database.execute(SESSION)
    for name, value in variables.items():
        database.execute(f"SET VARIABLE {identifier(name)} = ?", [value])
    for name, rows in views.items():
        database.register(name, rows.to_arrow(compat_level=pl.CompatLevel.newest()))
    return database
