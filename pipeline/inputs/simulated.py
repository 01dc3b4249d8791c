"""Writes a simulated feed of any size, a chunk of users at a time, with its planted truth beside it."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.simulation import ITEM_PREFIX, FeedSpec, simulate

# Fixed, because changing them changes the feed that a seed gives. A chunk takes well under a gigabyte.
CHUNK_ROWS, CHUNK_USERS = 1_000_000, 20_000
# Small enough that a build can split the file between its workers.
ROW_GROUP_ROWS = 250_000
SUFFIXES = (".csv", ".parquet")


def write_feed(spec: FeedSpec, out: Path) -> list[Path]:
    """The files written: the feed, then the truth tables in the folder `<stem>.truth` beside it."""
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"{out}: a simulated feed is written as CSV or Parquet. End the name in .csv or .parquet.")
    try:
        return _write(spec, out)
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror or error}). Choose another --out.") from error


def _write(spec: FeedSpec, out: Path) -> list[Path]:
    truth_folder = out.with_suffix(".truth")
    truth_folder.mkdir(parents=True, exist_ok=True)
    files: dict[Path, _GrowingFile] = {}
    items = _ItemsSeen()
    with ExitStack() as stack:
        for number, chunk in enumerate(_chunks(spec)):
            feed = simulate(chunk)
            truth = feed.truth | {"item_topics": items.new(feed.truth["item_topics"])}
            if number:
                del truth["topics"]
            frames = {out: feed.rows} | {truth_folder / f"{name}.parquet": frame for name, frame in truth.items()}
            for path, frame in frames.items():
                if path not in files:
                    files[path] = _GrowingFile(path, frame, stack)
                files[path].append(frame)
    return list(files)


def _chunks(spec: FeedSpec) -> Iterator[FeedSpec]:
    step = min(CHUNK_USERS, max(1, CHUNK_ROWS // spec.rows_per_user))
    for done in range(0, spec.users, step):
        users = min(step, spec.users - done)
        yield replace(spec, users=users, first_user=spec.first_user + done, items=spec.catalogue_size)


class _ItemsSeen:
    """Lists each item once, at a byte per item of the catalogue."""

    def __init__(self) -> None:
        self.seen = np.zeros(0, dtype=bool)

    def new(self, items: pl.DataFrame) -> pl.DataFrame:
        number = items["object_id"].str.strip_prefix(ITEM_PREFIX).cast(pl.Int64).to_numpy()
        self.seen = np.pad(self.seen, (0, max(0, number.max() + 1 - len(self.seen))))
        new = items.filter(~self.seen[number])
        self.seen[number] = True
        return new


class _GrowingFile:
    def __init__(self, path: Path, like: pl.DataFrame, stack: ExitStack) -> None:
        self.file = stack.enter_context(path.open("wb"))
        self.parquet = None
        if path.suffix.lower() == ".parquet":
            schema = like.clear().to_arrow().schema
            self.parquet = stack.enter_context(pq.ParquetWriter(self.file, schema, compression="zstd"))
        else:
            like.clear().write_csv(self.file)

    def append(self, frame: pl.DataFrame) -> None:
        if self.parquet:
            self.parquet.write_table(frame.to_arrow(), row_group_size=ROW_GROUP_ROWS)
        else:
            frame.write_csv(self.file, include_header=False)
