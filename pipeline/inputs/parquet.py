"""Reads Parquet, a range of row groups at a time."""

from collections.abc import Iterator

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from personaworlds.pipeline.inputs.files import File
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder
from personaworlds.transforms.engagements.field_parsing.records import Records


def row_group_sizes(file: File) -> list[int]:
    with file.location.open() as raw:
        footer = pq.read_metadata(raw)
    return [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]


def parquet_header(file: File) -> list[str]:
    with file.location.open() as raw:
        return list(_flat(pq.read_schema(raw).empty_table()).column_names)


def parquet_records(file: File, start: int, end: int | None, size: int, finder: HeaderFinder) -> Iterator[Records]:
    """Records from row groups `start` to `end`, `size` rows at a time. Row numbers, from 1, stand in for lines."""
    with file.location.open() as raw:
        parquet = pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
        wanted = finder.wanted(_flat(parquet.schema_arrow.empty_table()).column_names)
        groups = range(parquet.num_row_groups)[start:end]
        first = 1 + sum(parquet.metadata.row_group(group).num_rows for group in range(start))
        for batch in parquet.iter_batches(size, groups, wanted, use_threads=False) if groups else ():
            table = _flat(pa.Table.from_batches([batch]))
            columns = {name: _series(values) for name, values in zip(table.column_names, table.columns, strict=True)}
            yield Records(columns, pl.int_range(first, first + len(batch), eager=True))
            first += len(batch)


def _flat(table: pa.Table) -> pa.Table:
    """The table with each struct's fields as columns, such as `user.id`."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def _series(values: pa.ChunkedArray) -> pl.Series:
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.cast(values.type.storage_type)
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.string())
    if pa.types.is_timestamp(values.type) and values.type.tz:
        values = values.cast(pa.timestamp(values.type.unit, "UTC"))
    values.validate(full=True)
    return pl.Series(values)
