"""How rows travel between stages: Arrow files, each with one record batch per bucket, so Beam shuffles nothing."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.storage.location import Location

COMPRESSION = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


@dataclass(frozen=True)
class Spill:
    """A set of intermediate rows, with a file for each part that wrote some."""

    name: str
    description: str


def write_buckets(file: Location, frame: pl.DataFrame, bucket: pl.Expr | None = None) -> None:
    buckets = frame.with_columns(_bucket=pl.lit(0) if bucket is None else bucket)["_bucket"]
    sizes = np.bincount(buckets.to_numpy())
    filled = sizes.nonzero()[0]
    if len(filled) > 1:
        frame = frame[buckets.shrink_dtype().to_numpy().argsort(kind="stable")]
    rows = _arrow(frame.rechunk())
    schema = rows.schema.with_metadata({"buckets": json.dumps(filled.tolist())})
    with file.writing() as stream, pa.ipc.new_file(stream, schema, options=COMPRESSION) as writer:
        start = 0
        for size in sizes[filled]:
            writer.write_table(rows.slice(start, size))
            start += size


def read_buckets(files: Iterable[Location], part: int = 0, parts: int = 1) -> pl.DataFrame:
    """The rows of every bucket `b` with `b % parts == part`, in no particular order."""
    return pl.DataFrame(pa.concat_tables(_batches(file, part, parts) for file in files).combine_chunks())


def _arrow(frame: pl.DataFrame) -> pa.Table:
    """The frame for Arrow. Binary ids stay views; text is copied, or each bucket would carry all buckets' buffers."""
    rows = frame.select(pl.exclude(pl.Binary)).to_arrow(compat_level=pl.CompatLevel.oldest())
    for ids in frame.select(pl.col(pl.Binary)):
        rows = rows.append_column(ids.name, ids.to_arrow(compat_level=pl.CompatLevel.newest()))
    return rows.select(frame.columns).combine_chunks()


def _batches(location: Location, part: int, parts: int) -> pa.Table:
    with location.open() as stream:
        file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
        buckets = json.loads(file.schema.metadata[b"buckets"])
        wanted = [file.get_batch(index) for index, bucket in enumerate(buckets) if bucket % parts == part]
        return pa.Table.from_batches(wanted, file.schema).replace_schema_metadata()
