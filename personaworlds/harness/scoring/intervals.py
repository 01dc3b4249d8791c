"""95% intervals from resampling users: one user's rows are not independent."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.transforms import keyed_random

RESAMPLES = 1000
Floats = NDArray[np.float64]


def user_weights(n: int) -> Floats:
    """How often each of `n` users is counted: once in the first row, then a row per resample."""
    picks = keyed_random.below(n, "resample", np.arange(RESAMPLES)[:, None], np.arange(n)[None, :].repeat(RESAMPLES, 0))
    return np.array([np.ones(n), *(np.bincount(row, minlength=n) for row in picks)])


def ends(draws: Floats) -> tuple[float, float]:
    """The interval of a figure worked out under each row of `user_weights`. NaN marks a resample without one."""
    low, high = np.nanquantile(draws[1:], [0.025, 0.975])
    return float(low), float(high)


def means(rows: pl.DataFrame, by: Sequence[str], value: str, weight: str | None = None) -> pl.DataFrame:
    """The `by` columns, then `value`'s mean with `<value>_low` and `<value>_high`, a row per group in order of
    appearance. Null values are left out. A group of one user has no interval.
    """
    weights = pl.col(weight) if weight else pl.lit(1.0)
    rows = rows.drop_nulls(value).with_columns(_whole=weights).with_columns(_part=pl.col("_whole") * pl.col(value))
    found = []
    for key, group in rows.group_by(*by, maintain_order=True):
        users = group.group_by("user_id").agg(pl.col("_part", "_whole").sum()).sort("user_id")
        counted = user_weights(len(users))
        with np.errstate(invalid="ignore"):
            draws = (counted @ users["_part"].to_numpy()) / (counted @ users["_whole"].to_numpy())
        found.append((*key, float(draws[0]), *(ends(draws) if len(users) > 1 else (None, None))))
    figures = dict.fromkeys((value, f"{value}_low", f"{value}_high"), pl.Float64)
    return pl.DataFrame(found, schema={**rows.select(by).schema, **figures}, orient="row")
