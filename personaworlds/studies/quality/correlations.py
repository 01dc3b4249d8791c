"""How each measure of a memory correlates with its task scores: pooled, and with fixed effects removed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from personaworlds.harness.scoring.bootstrap import Estimate, estimate, estimate_columns, resample_weights
from personaworlds.transforms.arrays import FloatArray

# A variance under this is rounding: the measure never varied.
NO_VARIANCE = 1e-12
# With two users, any line fits.
MIN_USERS = 3
CONTROLS = ("pooled", "within_memory", "within_both")


def correlations(rows: pl.DataFrame, dimensions: Sequence[str]) -> pl.DataFrame:
    """Correlates each dimension with `score`, from a row per user and memory. Users who lack a value are left out."""
    memories, found = rows["memory"].n_unique(), []
    for dimension in dimensions:
        complete = rows.drop_nulls([dimension, "score"]).filter(pl.len().over("user_id") == memories)
        complete = complete.sort("user_id", "memory")
        x, y = (complete[name].to_numpy().reshape(-1, memories) for name in (dimension, "score"))
        estimates = [value for control in CONTROLS for value in _correlation(x, y, control)]
        found.append((dimension, len(x), *estimates))
    names = [name for control in CONTROLS for name in estimate_columns(control)]
    schema = {"dimension": pl.String, "users": pl.Int64} | dict.fromkeys(names, pl.Float64)
    return pl.DataFrame(found, schema, orient="row")


def _correlation(x: FloatArray, y: FloatArray, control: str) -> Estimate:
    """Pearson's r and its interval. The means are taken anew in each resample of the users, who are the rows."""
    if len(x) < MIN_USERS:
        return Estimate()
    return estimate(np.array([_pearson_r(x, y, weights, control) for weights in resample_weights(len(x))]))


def _centred(values: FloatArray, weights: FloatArray, control: str) -> FloatArray:
    """Subtracts means. `pooled`: the grand mean, which leaves the memory as a confounder. `within_memory`: each
    memory's mean, which leaves users who are easy for every memory as one. `within_both`: each user's mean too."""
    if control == "pooled":
        return np.asarray(values - np.average(values.mean(axis=1), weights=weights))
    if control == "within_both":
        values = values - values.mean(axis=1, keepdims=True)
    return np.asarray(values - np.average(values, axis=0, weights=weights))


def _pearson_r(x: FloatArray, y: FloatArray, weights: FloatArray, control: str) -> float:
    x, y = _centred(x, weights, control), _centred(y, weights, control)
    xy, xx, yy = (float((weights @ product).sum()) for product in (x * y, x * x, y * y))
    return xy / (xx * yy) ** 0.5 if min(xx, yy) > NO_VARIANCE else np.nan
