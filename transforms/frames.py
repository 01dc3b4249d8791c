"""Look-ups and sorts by row number, which are several times quicker than polars' general joins and sorts."""

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import IntArray, expand_ranges, sort_order


def take_rows(frame: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    """The numbered rows, with nulls where a number is null."""
    return pl.DataFrame([column.gather(numbers.cast(pl.UInt32)) for column in frame])


def group_ranges(groups: pl.Series, wanted: pl.Series) -> tuple[IntArray, IntArray]:
    """The start and end of the rows that hold each `wanted` value, in the sorted column `groups`."""
    first, end = groups.search_sorted(wanted, "left"), groups.search_sorted(wanted, "right")
    return first.cast(pl.Int64).to_numpy(), end.cast(pl.Int64).to_numpy()


def matching_rows(groups: pl.Series, wanted: pl.Series) -> tuple[IntArray, IntArray]:
    """Joins two columns of row numbers, of which `groups` is sorted. Gives each match's row in `wanted`, and in it."""
    numbers = wanted.to_numpy()
    sizes = np.bincount(groups.to_numpy(), minlength=int(numbers.max(initial=0)) + 1)
    ends = sizes.cumsum()[numbers]
    return expand_ranges(ends - sizes[numbers], ends)


def with_numbers(rows: pl.DataFrame, ids: pl.Series, name: str) -> pl.DataFrame:
    """The rows whose id is among the distinct `ids`, in any order. The id gives way to `name`, its position there."""
    own = rows[ids.name]
    wanted, known = (each.hash().alias("hash").to_frame().lazy() for each in (own, ids))
    found = wanted.with_row_index("row").join(known.with_row_index(name), on="hash").collect(engine="streaming")
    found = found.filter(own.gather(found["row"]) == ids.gather(found[name]))
    return rows.drop(ids.name).rechunk()[found["row"]].with_columns(found[name])


def sort_rows(frame: pl.DataFrame, *keys: str | pl.Expr) -> pl.DataFrame:
    """A stable sort, as polars would do it. It is quicker where the keys are whole numbers or times, without nulls."""
    columns = [frame.select(key).to_series() for key in keys]
    if all(_is_countable(column.dtype) and not column.has_nulls() for column in columns):
        order = pl.Series(sort_order(*(column.to_physical().to_numpy() for column in columns)), dtype=pl.UInt32)
        return pl.DataFrame([column.rechunk().gather(order) for column in frame])
    return frame.sort(keys, maintain_order=True)


def _is_countable(kind: pl.DataType) -> bool:
    return kind.is_integer() or kind in (pl.Boolean, pl.Date, pl.Datetime, pl.Enum)
