"""Takes a table that a Python program holds as an input file."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from personaworlds.pipeline.inputs.files import File
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

# A split is some whole row groups.
ROW_GROUP = 125_000


def is_table(value: object) -> bool:
    return isinstance(value, pl.LazyFrame) or hasattr(type(value), "__arrow_c_stream__")


@contextmanager
def table_as_file(table: Any, label: str) -> Iterator[File]:
    """A private temporary Parquet file, from which workers can read. Its content stands in for its time."""
    with tempfile.NamedTemporaryFile(prefix="personaworlds-", suffix=".parquet") as file:
        try:
            _write(table, file.name)
        except (pa.ArrowException, pl.exceptions.PolarsError) as error:
            # Its message may quote a value.
            raise InputError(
                f"{label} cannot be read as Arrow columns ({type(error).__name__}). Give each column one plain type."
            ) from error
        with open(file.name, "rb") as content:
            digest = hashlib.file_digest(content, "sha256").digest()
            size = content.tell()
        yield File(Location.of(file.name), size, int.from_bytes(digest), label=label)


def _write(table: Any, path: str) -> None:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        table.lazy().sink_parquet(path, compression="lz4", row_group_size=ROW_GROUP, statistics=False)
        return
    batches = pa.RecordBatchReader.from_stream(table)
    with pq.ParquetWriter(path, batches.schema, compression="lz4", write_statistics=False) as writer:
        for batch in batches:
            writer.write_batch(batch, ROW_GROUP)
