"""Writes a simulated feed of any size, a chunk of users at a time, with its planted truth beside it."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import FolderError, Layout, parquet_columns, require_writable
from personaworlds.transforms.simulation import ITEM_PREFIX, USER_PREFIX, Feed, FeedSpec, simulate

# Fixed, because changing them changes the feed that a seed gives. A chunk takes well under a gigabyte.
CHUNK_ROWS, CHUNK_USERS = 1_000_000, 20_000
# Small enough that a build can split the file between its workers.
ROW_GROUP_ROWS = 250_000
SUFFIXES = (".csv", ".parquet")
TRUTH_SUFFIX = ".truth"


@cache
def _example() -> Feed:
    return simulate(FeedSpec(users=1))


def _is_truth(file: Location) -> bool:
    table = _example().truth.get(Path(file.name).stem) if file.parent.name.endswith(TRUTH_SUFFIX) else None
    return table is not None and parquet_columns(file) == table.columns


def _is_feed(file: Location) -> bool:
    """Whether every row is simulated. The user may have put a real log in its place, or added to it."""
    is_csv = file.name.lower().endswith(".csv")
    try:
        rows = (
            pl.scan_csv(file.path, infer_schema=False, glob=False) if is_csv else pl.scan_parquet(file.path, glob=False)
        )
        if rows.collect_schema().names() != _example().rows.columns:
            return False
        is_simulated = pl.col("user_id").str.starts_with(USER_PREFIX).fill_null(False)
        return bool(rows.select(is_simulated.all() & (pl.len() > 0)).collect(engine="streaming").item())
    except pl.exceptions.PolarsError:
        return False


TRUTH = Layout({r"\w+\.parquet": _is_truth})


def write_feed(spec: FeedSpec, out: Path) -> list[Path]:
    """Writes the feed to `out` and the truth tables to `<stem>.truth/` beside it. Returns the paths, `out` first."""
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"{out}: a simulated feed is written as CSV or Parquet. End the name in .csv or .parquet.")
    try:
        _require_room(Location.of(out))
        return _write(spec, out)
    except FolderError as error:
        raise InputError(error) from None
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror or error}). Choose another --out.") from error


def _require_room(feed: Location) -> None:
    require_writable(feed.parent)
    Layout({re.escape(feed.name): _is_feed}).at(feed.parent).require_room([feed.name])
    truth = Location.of(Path(feed.path).with_suffix(TRUTH_SUFFIX))
    if truth.exists():
        TRUTH.at(truth).require_room(f"{name}.parquet" for name in _example().truth)


def _write(spec: FeedSpec, out: Path) -> list[Path]:
    truth_folder = out.with_suffix(TRUTH_SUFFIX)
    appenders = {}
    # The truth lists each item once, at a byte per item of the catalogue.
    is_listed = np.zeros(0, dtype=bool)
    with ExitStack() as stack:
        for number, chunk in enumerate(_chunks(spec)):
            feed = simulate(chunk)
            item = feed.truth["item_topics"]["object_id"].str.strip_prefix(ITEM_PREFIX).cast(pl.Int64).to_numpy()
            is_listed = np.pad(is_listed, (0, max(0, item.max() + 1 - len(is_listed))))
            truth = feed.truth | {"item_topics": feed.truth["item_topics"].filter(~is_listed[item])}
            is_listed[item] = True
            if number:
                del truth["topics"]
            frames = {out: feed.rows} | {truth_folder / f"{name}.parquet": frame for name, frame in truth.items()}
            for path, frame in frames.items():
                if path not in appenders:
                    appenders[path] = _appender(path, frame, stack)
                appenders[path](frame)
    return list(appenders)


def _chunks(spec: FeedSpec) -> Iterator[FeedSpec]:
    step = min(CHUNK_USERS, max(1, CHUNK_ROWS // spec.rows_per_user))
    for done in range(0, spec.users, step):
        users = min(step, spec.users - done)
        yield replace(spec, users=users, first_user=spec.first_user + done, items=spec.catalogue_size)


def _appender(path: Path, like: pl.DataFrame, stack: ExitStack) -> Callable[[pl.DataFrame], None]:
    """Starts a file with these columns, and returns the function that adds rows to it."""
    file = stack.enter_context(Location.of(path).writing())
    if path.suffix.lower() == ".parquet":
        writer = stack.enter_context(pq.ParquetWriter(file, like.clear().to_arrow().schema, compression="zstd"))
        return lambda frame: writer.write_table(frame.to_arrow(), row_group_size=ROW_GROUP_ROWS)
    like.clear().write_csv(file)
    return lambda frame: frame.write_csv(file, include_header=False)
