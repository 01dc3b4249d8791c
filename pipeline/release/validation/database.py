"""One shard as DuckDB sees it: a view per table, with the rows of other parts for the items that its users saw."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.reader.sql import SESSION, connect, identifier
from personaworlds.schemas.table import Table
from personaworlds.schemas.vocabulary import Origin
from personaworlds.storage.location import Location
from personaworlds.transforms.privacy.packing import IDS

# These columns are not read from other parts: they are most of a part's bytes, and its own checks cover them.
BULKY_COLUMNS = ("text", "tags")
PARTS_AT_ONCE = 16

Frames = dict[str, pl.DataFrame]


def shard_frames(release: Location, part: int, scope: Scope, tables: Frames) -> tuple[Frames, Frames]:
    """The shard twice: as it is, and with numbers for ids, which join much faster.

    An item table also has the items that the shard's events point at. Its `own_` frame has just this part's rows.
    """
    code = pl.Categorical(pl.Categories.random())
    columns = (column for table in scope.tables.values() for column in table.columns)
    pointing = {column.name for column in columns if (column.references or "").partition(".")[2] in IDS}
    ids = pl.selectors.by_name(*sorted({*IDS, *pointing}), require_all=False)
    coded = {name: _coded(rows, ids, code) for name, rows in tables.items()}
    shard = shard_of("item_id", scope.shards, strict=False)  # A damaged id is for the checks to report.
    seen = coded["events"].select(pl.col("item_id").unique().cast(pl.String)).with_columns(shard=shard)
    views = dict(tables)
    for table in scope.tables.values():
        if table.per_item:
            name, theirs = table.name, _rows_from_other_parts(release, table, seen.filter(pl.col("shard") != part))
            views[f"own_{name}"], coded[f"own_{name}"] = views[name], coded[name]
            views[name] = pl.concat([views[name], *theirs], how="diagonal", rechunk=True)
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


def _rows_from_other_parts(release: Location, table: Table, seen: pl.DataFrame) -> Iterator[pl.DataFrame]:
    schema = pa.schema(field for field in table.schema if field.name not in BULKY_COLUMNS)
    for _, wanted in seen.group_by(pl.col("shard") // PARTS_AT_ONCE):
        parts = (_observed_rows(release / table.file(part), schema) for part in wanted["shard"].unique())
        yield pl.DataFrame(pa.concat_tables(parts)).join(wanted, on="item_id", how="semi")


def _observed_rows(location: Location, schema: pa.Schema) -> pa.Table:
    try:
        with location.open() as stream:
            file = pq.ParquetFile(stream)
            groups = [group for group in range(file.num_row_groups) if not _all_generated(file, group)]
            return file.read_row_groups(groups, schema.names, use_threads=False).cast(schema)
    except (OSError, ValueError, pa.ArrowException):
        return schema.empty_table()  # That part reports its own damage.


def _all_generated(file: pq.ParquetFile, group: int) -> bool:
    if "origin" not in file.schema.names:
        return False
    origins = file.metadata.row_group(group).column(file.schema.names.index("origin")).statistics
    return bool(origins and origins.min == origins.max == Origin.GENERATED)
