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
    code = pl.Categorical(pl.Categories.random())
    columns = (column for table in scope.tables.values() for column in table.columns)
    pointing = {column.name for column in columns if (column.references or "").partition(".")[2] in IDS}
    ids = pl.selectors.by_name(*sorted({*IDS, *pointing}), require_all=False)
    coded = {name: _coded(rows, ids, code) for name, rows in tables.items()}
    views = dict(tables)
    for table in scope.tables.values():
        if table.per_item:
            name = table.name
            views[f"own_{name}"], coded[f"own_{name}"] = views[name], coded[name]
    for name, theirs in others.items():
        views[name] = pl.concat([views[name], theirs.drop("shard")], how="diagonal", rechunk=True)
        coded[name] = _coded(views[name], ids, code)
    return views, {name: rows.with_columns(ids.to_physical()) for name, rows in coded.items()}


@contextmanager
def shard_databases(
    views: Frames, numbered: Frames, variables: dict[str, Any]
) -> Iterator[tuple[DuckDBPyConnection, Callable[[], DuckDBPyConnection]]]:
    """A connection to the numbered frames, and a function that gives one to the plain frames."""
    with connect() as numeric, numeric.cursor() as plain:
        numeric.execute(f"SET threads = {pl.thread_pool_size()}")
        yield _with_views(numeric, numbered, variables), cache(lambda: _with_views(plain, views, variables))


def _coded(rows: pl.DataFrame, ids: pl.Expr, code: pl.Categorical) -> pl.DataFrame:
    """Casts the id columns to `code`. Equal ids get equal codes for as long as any column of that type exists."""
    kinds = rows.select(ids).schema
    return rows.cast({name: pl.List(code) if kind == pl.List else code for name, kind in kinds.items()})


def _with_views(database: DuckDBPyConnection, views: Frames, variables: dict[str, Any]) -> DuckDBPyConnection:
    database.execute(SESSION)
    for name, value in variables.items():
        database.execute(f"SET VARIABLE {identifier(name)} = ?", [value])
    for name, rows in views.items():
        database.register(name, rows.to_arrow(compat_level=pl.CompatLevel.newest()))
    return database
