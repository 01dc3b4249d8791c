"""How well a measure of a memory predicts its task scores, with less and less else left to explain them."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from personaworlds.harness.scoring.intervals import Floats, ends, user_weights

# A variance under this is rounding: the measure never varied.
NO_VARIANCE = 1e-12
# With two users, any line fits.
FEWEST_USERS = 3


def _pooled(values: Floats, weights: Floats) -> Floats:
    """Mostly tells which memory it is."""
    return np.asarray(values - np.average(values.mean(axis=1), weights=weights))


def _within_memory(values: Floats, weights: Floats) -> Floats:
    """Still tells which users are easy for every memory."""
    return np.asarray(values - np.average(values, axis=0, weights=weights))


def _within_both(values: Floats, weights: Floats) -> Floats:
    return _within_memory(values - values.mean(axis=1, keepdims=True), weights)


Centring = Callable[[Floats, Floats], Floats]
CONTROLS: dict[str, Centring] = {"pooled": _pooled, "within_memory": _within_memory, "within_both": _within_both}


def correlations(rows: pl.DataFrame, dimensions: Sequence[str]) -> pl.DataFrame:
    """From a row per `user_id` and `memory`. Only users with both figures for every memory count."""
    memories, found = rows["memory"].n_unique(), []
    for dimension in dimensions:
        whole = rows.drop_nulls([dimension, "score"]).filter(pl.len().over("user_id") == memories)
        x, y = (whole.sort("user_id", "memory")[name].to_numpy().reshape(-1, memories) for name in (dimension, "score"))
        figures = [figure for centred in CONTROLS.values() for figure in _correlation(x, y, centred)]
        found.append((dimension, len(x), *figures))
    names = [f"{control}{end}" for control in CONTROLS for end in ("", "_low", "_high")]
    schema = {"dimension": pl.String, "users": pl.Int64} | dict.fromkeys(names, pl.Float64)
    return pl.DataFrame(found, schema, orient="row")


def _correlation(x: Floats, y: Floats, centred: Centring) -> tuple[float | None, ...]:
    """Pearson's r and its interval. The means are taken anew in each resample of the users, who are the rows."""
    if len(x) < FEWEST_USERS:
        return None, None, None
    draws = np.array([_r(centred(x, weights), centred(y, weights), weights) for weights in user_weights(len(x))])
    return (None, None, None) if np.isnan(draws[0]) else (float(draws[0]), *ends(draws))


def _r(x: Floats, y: Floats, weights: Floats) -> float:
    xy, xx, yy = (float((weights @ product).sum()) for product in (x * y, x * x, y * y))
    return xy / (xx * yy) ** 0.5 if min(xx, yy) > NO_VARIANCE else np.nan
