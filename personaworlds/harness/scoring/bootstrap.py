"""95% percentile intervals from a cluster bootstrap: users are resampled, as one user's rows are not independent.

The `draws` of a statistic are its value on the data, and then its value in each resample, NaN where it is undefined.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray

RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


def estimate_columns(name: str) -> tuple[str, str, str]:
    """The columns in which a table holds an `Estimate`."""
    return name, f"{name}_low", f"{name}_high"


def resample_weights(n_users: int) -> FloatArray:
    """How often each user counts: a row of ones, then a row per resample. A single user has no resamples."""
    resamples = np.arange(RESAMPLES if n_users > 1 else 0)
    picks = keyed_random.below(n_users, "resample", resamples[:, None], np.arange(n_users)[None, :])
    return np.array([np.ones(n_users), *(np.bincount(row, minlength=n_users) for row in picks)])


def estimate(draws: FloatArray) -> Estimate:
    if np.isnan(draws[0]):
        return Estimate()
    interval = [] if np.isnan(draws[1:]).all() else np.nanquantile(draws[1:], [0.025, 0.975]).tolist()
    return Estimate(float(draws[0]), *interval)


def ratio_draws(numerators: FloatArray, denominators: FloatArray) -> FloatArray:
    """The draws of a ratio of totals, from a row per user. Each column is a ratio of its own, on the same resamples."""
    weights = resample_weights(len(numerators))
    with np.errstate(invalid="ignore"):
        return np.asarray((weights @ numerators) / (weights @ denominators))


def group_means(rows: pl.DataFrame, by: Sequence[str], value: str, weight: str | None = None) -> pl.DataFrame:
    """A row per group, in order of appearance, with the estimate of the mean of its non-null values.

    Each group resamples its own users.
    """
    weights = pl.col(weight) if weight else pl.lit(1.0)
    rows = rows.drop_nulls(value).with_columns(_weight=weights).with_columns(_total=pl.col("_weight") * pl.col(value))
    means = []
    for key, group in rows.group_by(*by, maintain_order=True):
        users = group.group_by("user_id").agg(pl.col("_total", "_weight").sum()).sort("user_id")
        means.append((*key, *estimate(ratio_draws(users["_total"].to_numpy(), users["_weight"].to_numpy()))))
    estimates = dict.fromkeys(estimate_columns(value), pl.Float64)
    return pl.DataFrame(means, {**rows.select(by).schema, **estimates}, orient="row")
