"""How rows travel between stages: Arrow files, each with one record batch per bucket, so nothing is shuffled."""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.storage.location import Location

COMPRESSION = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def bucket_of(pseudonym: str, buckets: int, strict: bool = True) -> pl.Expr:
    """The contract's rule for shards. Bucket `b` falls in part `b % n` for any `n` that divides `buckets`."""
    return pl.col(pseudonym).str.head(8).str.to_integer(base=16, strict=strict) % buckets


def bucket_of_packed(pseudonym: str, buckets: int) -> pl.Expr:
    return pl.col(pseudonym).bin.head(4).bin.reinterpret(dtype=pl.UInt32, endianness="big") % buckets


@dataclass(frozen=True)
class Spill:
    folder: Location

    def write(self, name: object, frame: pl.DataFrame, bucket: pl.Expr | None = None) -> None:
        buckets = frame.with_columns(_bucket=pl.lit(0) if bucket is None else bucket)["_bucket"]
        sizes = np.bincount(buckets.to_numpy())
        filled = sizes.nonzero()[0]
        if len(filled) > 1:
            frame = frame[buckets.shrink_dtype().to_numpy().argsort(kind="stable")]
        rows = _arrow(frame.rechunk())
        schema = rows.schema.with_metadata({"buckets": json.dumps(filled.tolist())})
        with (
            (self.folder / f"{name}.arrow").writing() as stream,
            pa.ipc.new_file(stream, schema, options=COMPRESSION) as file,
        ):
            start = 0
            for size in sizes[filled]:
                file.write_table(rows.slice(start, size))
                start += size

    def read(self, name: object) -> pl.DataFrame:
        """One writer's rows."""
        return pl.DataFrame(_batches(self.folder / f"{name}.arrow", 0, 1)).rechunk()

    def gather(self, part: int = 0, parts: int = 1) -> pl.DataFrame:
        """Every writer's rows for one part, in no particular order."""
        files = (file for file in self.folder.files() if file.name.endswith(".arrow"))
        return pl.DataFrame(pa.concat_tables(_batches(file, part, parts) for file in files).combine_chunks())


def _arrow(frame: pl.DataFrame) -> pa.Table:
    """Packed ids go as they are. Text is laid out anew, or each bucket would carry every bucket's characters."""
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
