"""Looks back and ahead from a point in a user's timeline, without a join."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from personaworlds.transforms import keyed_random

Numbers = NDArray[np.int64]

SEQ_BITS = 32


class AsOfIndex:
    """Rows with a `seq`, in strands by integer columns. A query has those columns, and `seen`: its first unseen seq."""

    def __init__(self, rows: pl.DataFrame, *by: str) -> None:
        self.by = by
        self.strands, strand = np.unique(self._keys(rows), return_inverse=True)
        places = (strand << SEQ_BITS) + rows["seq"].to_numpy()
        self.order = np.argsort(places)
        self.rows, self.places = rows, places[self.order]

    def count(self, queries: pl.DataFrame, seen: str = "seen") -> pl.Series:
        """How many rows came before."""
        first, now, _ = self._bounds(queries, seen)
        return pl.Series(now - first)

    def latest(self, queries: pl.DataFrame, n: int, column: str = "seq") -> pl.Series:
        """A list of the last `n` before, oldest first."""
        first, now, _ = self._bounds(queries, "seen")
        return self._lists(column, np.maximum(first, now - n), now)

    def coming(self, queries: pl.DataFrame, n: int, column: str = "seq") -> pl.Series:
        """A list of the next `n`."""
        _, now, end = self._bounds(queries, "seen")
        return self._lists(column, now, np.minimum(end, now + n))

    def _keys(self, rows: pl.DataFrame) -> keyed_random.Bits:
        return keyed_random.bits("strand", *(rows[column].to_numpy() for column in self.by))

    def _bounds(self, queries: pl.DataFrame, seen: str) -> tuple[Numbers, Numbers, Numbers]:
        keys = self._keys(queries)
        strand, after = (np.searchsorted(self.strands, keys, side) << SEQ_BITS for side in ("left", "right"))
        first, end = np.searchsorted(self.places, strand), np.searchsorted(self.places, after)
        return first, np.minimum(np.searchsorted(self.places, strand + queries[seen].to_numpy()), end), end

    def _lists(self, column: str, start: Numbers, stop: Numbers) -> pl.Series:
        offsets = np.concatenate([[0], np.cumsum(stop - start)])
        rows = self.order[np.arange(offsets[-1]) + np.repeat(start - offsets[:-1], stop - start)]
        return pl.Series(pa.LargeListArray.from_arrays(offsets, self.rows[column].gather(rows).to_arrow()))
