"""Reads Parquet, a range of row groups at a time."""

from collections.abc import Iterator

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from personaworlds.pipeline.inputs.files import File
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder
from personaworlds.transforms.engagements.field_parsing.records import Records

# Rows are gathered this many at a time, as a footer does not say how large they are once decoded.
STEP_ROWS = 2048


def parquet_records(file: File, start: int, end: int | None, size: int, finder: HeaderFinder) -> Iterator[Records]:
    """Records from row groups `start` to `end`, about `size` bytes at a time. Row numbers stand in for lines."""
    with file.open() as raw:
        parquet = pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
        header, groups = (
            _flat(parquet.schema_arrow.empty_table()).column_names,
            range(parquet.num_row_groups)[start:end],
        )
        wanted = finder.wanted(header)
        structs = [name for name in parquet.schema_arrow.names if name not in header and finder.is_mentioned(name)]
        first = 1 + sum(parquet.metadata.row_group(group).num_rows for group in range(start))
        steps = parquet.iter_batches(STEP_ROWS, groups, wanted + structs, use_threads=False) if groups else iter(())
        for step in steps:
            gathered, held = [step], step.nbytes
            while held < size and (step := next(steps, None)) is not None:
                gathered, held = [*gathered, step], held + step.nbytes
            table = pa.Table.from_batches(gathered)
            flat, lines = _flat(table), pl.int_range(first, first := first + len(table), eager=True)
            columns = {
                name: _series(values)
                for name, values in zip(flat.column_names, flat.columns, strict=True)
                if name in wanted
            }
            yield Records(columns, lines, nested={name: table[name] for name in structs}, header=tuple(header))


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
