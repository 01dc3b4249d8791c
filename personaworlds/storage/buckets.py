"""Rows in hash buckets, as Arrow files with a record batch for each bucket, so that a reader takes only its own."""

import json
import math
from collections.abc import Iterable

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.storage.location import Location

COMPRESSION = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)

Buckets = dict[int, pa.Table]


def bucket_of(keys: pl.Series, n_buckets: int) -> pl.Series:
    """For a number, or for a pseudonym as bytes or hex, which goes by its first four bytes as in a release's shards."""
    if keys.dtype == pl.Binary:
        keys = keys.bin.head(4).bin.reinterpret(dtype=pl.UInt32, endianness="big")
    elif keys.dtype == pl.String:
        keys = keys.str.head(8).str.to_integer(base=16)
    return keys % n_buckets


def into_buckets(frame: pl.DataFrame, key: str | None, n_buckets: int) -> Buckets:
    """The buckets that have rows. An empty frame gives an empty bucket 0, which carries its schema."""
    if key is None or n_buckets == 1 or frame.is_empty():
        return {0: _arrow(frame)}
    buckets = bucket_of(frame[key], n_buckets).shrink_dtype().to_numpy()
    rows, sizes = _arrow(frame[buckets.argsort(kind="stable")]), np.bincount(buckets)
    starts = sizes.cumsum() - sizes
    return {int(bucket): rows.slice(starts[bucket], sizes[bucket]) for bucket in sizes.nonzero()[0]}


def overlaps(bucket: int, n_buckets: int, part: int, parts: int) -> bool:
    """Whether a bucket can hold rows of one of `parts` readers."""
    return (bucket - part) % math.gcd(n_buckets, parts) == 0


def write_buckets(file: Location, buckets: Buckets, n_buckets: int) -> None:
    filled = {bucket: rows for bucket, rows in buckets.items() if len(rows)}
    schema = next(iter(buckets.values())).schema.with_metadata({"buckets": json.dumps([n_buckets, *filled])})
    with file.writing() as stream, pa.ipc.new_file(stream, schema, options=COMPRESSION) as writer:
        for rows in filled.values():
            writer.write_table(rows.combine_chunks())


def read_buckets(files: Iterable[Location], key: str | None = None, part: int = 0, parts: int = 1) -> pl.DataFrame:
    """The rows for which `bucket_of(key, parts)` is `part`, in no particular order, however many buckets there are."""
    return pl.DataFrame(pa.concat_tables(_read(file, key, part, parts) for file in files).combine_chunks())


def to_bytes(rows: pa.Table) -> bytes:
    buffer = pa.BufferOutputStream()
    with pa.ipc.new_stream(buffer, rows.schema, options=COMPRESSION) as writer:
        writer.write_table(rows)
    return bytes(buffer.getvalue())


def from_bytes(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content, options=ONE_THREAD).read_all()


def _arrow(frame: pl.DataFrame) -> pa.Table:
    """The frame for Arrow. Binary ids stay views; text is copied, or each bucket would carry all buckets' buffers."""
    rows = frame.select(pl.exclude(pl.Binary)).to_arrow(compat_level=pl.CompatLevel.oldest())
    ids = frame.select(pl.col(pl.Binary)).to_arrow(compat_level=pl.CompatLevel.newest())
    whole = pa.Table.from_arrays([*rows.columns, *ids.columns], schema=pa.schema([*rows.schema, *ids.schema]))
    return whole.select(frame.columns).combine_chunks()


def _read(location: Location, key: str | None, part: int, parts: int) -> pa.Table:
    with location.open() as stream:
        file = pa.ipc.open_file(stream, options=ONE_THREAD)
        n_buckets, *buckets = json.loads(file.schema.metadata[b"buckets"])
        wanted = [file.get_batch(at) for at, bucket in enumerate(buckets) if overlaps(bucket, n_buckets, part, parts)]
        rows = pa.Table.from_batches(wanted, file.schema).replace_schema_metadata()
    if n_buckets % parts:  # A bucket is shared with other readers.
        frame = pl.DataFrame(rows)
        rows = _arrow(frame.filter(bucket_of(frame[str(key)], parts) == part))
    return rows
