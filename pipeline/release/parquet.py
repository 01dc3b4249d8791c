"""Writes and reads one part of a release's table."""

import hashlib
from collections.abc import Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from personaworlds.schemas.table import TIME, Table
from personaworlds.storage.location import Location

# Small enough that reading one user skips most of a file.
ROW_GROUP = 32_768


def write_part(release: Location, table: Table, part: int, frame: pl.DataFrame) -> None:
    """Write a frame that already conforms to the table."""
    # Observed items get row groups of their own, which other shards can read without the generated ones.
    runs = frame.partition_by("origin") if table.order[0] == "origin" else [frame]
    # Only what a reader can skip rows by is worth the statistics.
    indexed = [column.name for column in table.columns if column.name in table.order or column.type == TIME]
    # Times and items hardly repeat within a row group, so a dictionary of them only costs time and space.
    repeating = [column for column in table.columns if column.type != TIME and column.name != "item_id"]
    leaves = [f"{column.name}.list.element" if pa.types.is_list(column.type) else column.name for column in repeating]
    options = {"compression": "zstd", "write_statistics": indexed, "use_dictionary": leaves}
    with (release / table.file(part)).writing() as stream, pq.ParquetWriter(stream, table.schema, **options) as writer:
        for rows in (rows for run in runs for rows in run.iter_slices(ROW_GROUP)):
            # Page boundaries follow chunk boundaries, so equal rows give equal bytes only from a single chunk.
            writer.write_table(rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).cast(table.schema))


def read_part(
    release: Location, table: Table, part: int, *where: pl.Expr, columns: Sequence[str] = ("*",)
) -> pl.DataFrame:
    rows = pl.scan_parquet((release / table.file(part)).read_bytes())
    return rows.filter(True, *where).select(columns).collect().rechunk()


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
