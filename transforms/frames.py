"""Look-ups by row number."""

import polars as pl

from personaworlds.transforms.arrays import IntArray


def take_rows(frame: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    """The numbered rows, with nulls where a number is null."""
    return pl.DataFrame([column.gather(numbers.cast(pl.UInt32)) for column in frame])


def group_ranges(groups: pl.Series, wanted: pl.Series) -> tuple[IntArray, IntArray]:
    """The start and end of the rows that hold each `wanted` value, in the sorted column `groups`."""
    first, end = groups.search_sorted(wanted, "left"), groups.search_sorted(wanted, "right")
    return first.cast(pl.Int64).to_numpy(), end.cast(pl.Int64).to_numpy()
