"""Counts and lists the rows before or after a point in a timeline, by binary search and without a join."""

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray

SEQ_BITS = 32


class AsOfIndex:
    """Rows with a `seq`, grouped by integer columns. A query has those columns, and `cutoff`: its first unseen seq."""

    def __init__(self, rows: pl.DataFrame, *by: str) -> None:
        self.by = by
        self.groups, group = np.unique(self._keys(rows), return_inverse=True)
        positions = (group << SEQ_BITS) + rows["seq"].to_numpy()
        self.order = np.argsort(positions)
        self.rows, self.positions = rows, positions[self.order]

    def count(self, queries: pl.DataFrame, cutoff: str = "cutoff") -> pl.Series:
        """How many rows of the group lie before the cutoff."""
        first, now, _ = self._bounds(queries, cutoff)
        return pl.Series(now - first)

    def latest(self, queries: pl.DataFrame, n: int, column: str = "seq") -> pl.Series:
        """For each query, a list of `column` from the last `n` rows before its cutoff, oldest first."""
        first, now, _ = self._bounds(queries, "cutoff")
        return self._lists(column, np.maximum(first, now - n), now)

    def following(self, queries: pl.DataFrame, n: int, column: str = "seq") -> pl.Series:
        """For each query, a list of `column` from the first `n` rows at or after its cutoff."""
        _, now, end = self._bounds(queries, "cutoff")
        return self._lists(column, now, np.minimum(end, now + n))

    def _keys(self, rows: pl.DataFrame) -> keyed_random.Bits:
        return keyed_random.bits("strand", *(rows[column].to_numpy() for column in self.by))

    def _bounds(self, queries: pl.DataFrame, cutoff: str) -> tuple[IntArray, IntArray, IntArray]:
        """Indices into `positions`: of each query's group's start, its cutoff and its group's end."""
        keys = self._keys(queries)
        group, next_group = (np.searchsorted(self.groups, keys, side) << SEQ_BITS for side in ("left", "right"))
        first, end = np.searchsorted(self.positions, group), np.searchsorted(self.positions, next_group)
        return first, np.minimum(np.searchsorted(self.positions, group + queries[cutoff].to_numpy()), end), end

    def _lists(self, column: str, start: IntArray, stop: IntArray) -> pl.Series:
        offsets = np.concatenate([[0], np.cumsum(stop - start)])
        rows = self.order[np.arange(offsets[-1]) + np.repeat(start - offsets[:-1], stop - start)]
        values = self.rows[column].gather(rows).to_arrow()
        # Given a NumPy array, Arrow would import pandas.
        return pl.Series(pa.LargeListArray.from_arrays(pl.Series(offsets).to_arrow(), values))
