"""Brings each shard the rows, from other parts of the item tables, that its checks need.

Each shard lists the items that it cites, each part of the item tables answers from its files, and each shard collects
the answers. So every file is read a fixed number of times, however many shards there are.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.schemas.table import Table
from personaworlds.schemas.vocabulary import Origin
from personaworlds.storage.buckets import into_buckets, read_buckets, write_buckets
from personaworlds.storage.location import Location

# These columns are not fetched: they are most of a part's bytes, and its own checks cover them.
BULKY_COLUMNS = ("text", "tags")

Frames = dict[str, pl.DataFrame]


def cited_items(seen: pl.Series, own: pl.DataFrame, part: int, shards: int) -> pl.DataFrame:
    """`item_id` and `shard`: the items `seen` in this shard's `events` that its `own` part of `items` lacks."""
    ids = seen.unique().to_frame().join(own, on="item_id", how="anti")
    # A damaged id is for the checks to report.
    return ids.filter(shard_of("item_id", shards, strict=False) != part).with_columns(shard=pl.lit(part, pl.Int32))


def rows_of_cited(release: Location, part: int, scope: Scope, cited: pl.DataFrame) -> Frames:
    """For each item table, this part's observed rows of the `cited` items, once for each `shard` that cites them."""
    found = {}
    for table in (table for table in scope.tables.values() if table.per_item):
        rows = _read(release, table, part, [name for name in table.schema.names if name not in BULKY_COLUMNS])
        found[table.name] = (rows.filter(origin=Origin.OBSERVED) if "origin" in rows else rows).join(
            cited, on="item_id"
        )
    return found


@contextmanager
def looked_up(release: Location, scope: Scope) -> Iterator[Callable[[int], Frames]]:
    """The whole exchange on this machine, through temporary files. Gives a function from a shard to its rows."""
    parts = range(scope.shards if scope.shards > 1 else 0)
    with tempfile.TemporaryDirectory(prefix="personaworlds-") as folder:

        def write(name: str, part: int, rows: pl.DataFrame, key: str) -> None:
            write_buckets(Location.of(f"{folder}/{name}-{part}"), into_buckets(rows, key, len(parts)), len(parts))

        def gather(name: str, part: int, key: str) -> pl.DataFrame:
            return read_buckets((Location.of(f"{folder}/{name}-{each}") for each in parts), key, part, len(parts))

        for part in parts:
            events, own = (_read(release, scope.tables[name], part, ["item_id"]) for name in ("events", "items"))
            write("cited", part, cited_items(events["item_id"], own, part, scope.shards), "item_id")
        found: Frames = {}
        for part in parts:
            found = rows_of_cited(release, part, scope, gather("cited", part, "item_id"))
            for name, rows in found.items():
                write(name, part, rows, "shard")
        yield lambda part: {name: gather(name, part, "shard") for name in found}


def _read(release: Location, table: Table, part: int, columns: list[str]) -> pl.DataFrame:
    schema = pl.Schema(pa.schema(map(table.schema.field, columns)))
    try:
        return pl.read_parquet((release / table.file(part)).read_bytes(), columns=columns).cast(schema)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return schema.to_frame()  # That part reports its own damage.
