"""Means of a column of results, by type, by platforms and overall, with their intervals."""

import numpy as np
import polars as pl

from personaworlds.harness.history import Row
from personaworlds.harness.scoring.bootstrap import estimate, ratio_draws
from personaworlds.transforms.arrays import FloatArray

# With fewer, guessing between two options has a standard error above 0.22, yet the type would weigh as much as any.
# Tasks are counted before `--users` and `--limit`, so that a sample estimates the same `overall` as the whole run.
MIN_TYPE_TASKS = 20


def small_types(results: pl.DataFrame) -> dict[str, int]:
    """The types with too few tasks, and how many each has."""
    small = results.filter(pl.col("type_tasks") < MIN_TYPE_TASKS)
    return dict(small.select("type", "type_tasks").unique().sort("type").iter_rows())


def overall_types(results: pl.DataFrame) -> list[str]:
    """The types that `overall` includes: those that are not small, or all if there are no others."""
    types, small = results["type"].unique().sort().to_list(), small_types(results)
    return [name for name in types if name not in small] or types


def with_whole_pairs(results: pl.DataFrame) -> pl.DataFrame:
    """Gives both tasks of a pair the larger `n_platforms`, and null to a task whose partner is not there.

    The side that holds back often has no evidence. In a group of such tasks, always holding back would win.
    """
    of_pair = pl.when(pl.len() > 1).then(pl.max("n_platforms")).over("user_id", "pair_id")
    return results.with_columns(n_platforms=pl.when(pl.col("pair_id").is_null()).then("n_platforms").otherwise(of_pair))


def mean_scores(rows: pl.DataFrame, value: str, every_type: bool = False) -> Row:
    """Types weigh the same in `overall`. With `every_type`, it includes the small ones."""
    types, platforms = _mean_draws(rows, "type", value), _mean_draws(rows, "n_platforms", value)
    included = list(types) if every_type else overall_types(rows)
    overall = interval = None
    if included:
        overall = float(np.mean([types[name][0] for name in included]))
        draws = np.ma.masked_invalid([types[name] for name in included]).mean(axis=0).filled(np.nan)
        interval = _interval(draws, rows.filter(pl.col("type").is_in(included)))
    return {
        "overall": overall,
        "by_type": {name: float(draws[0]) for name, draws in types.items()},
        "by_platforms": {name: float(draws[0]) for name, draws in platforms.items()},
        "intervals": {
            "overall": interval,
            "by_type": {name: _interval(draws, rows.filter(type=name)) for name, draws in types.items()},
            "by_platforms": {n: _interval(draws, rows.filter(n_platforms=int(n))) for n, draws in platforms.items()},
        },
    }


def _mean_draws(rows: pl.DataFrame, group: str, value: str) -> dict[str, FloatArray]:
    """The bootstrap draws of each group's mean. All groups share the resamples, so `overall` can average them."""
    rows = rows.drop_nulls(group)
    if rows.is_empty():
        return {}
    users, groups = ((rows[column].rank("dense") - 1).to_numpy() for column in ("user_id", group))
    sums, counts = np.zeros((2, users.max() + 1, groups.max() + 1))
    np.add.at(sums, (users, groups), rows[value].to_numpy())
    np.add.at(counts, (users, groups), 1)
    return dict(zip(map(str, rows[group].unique().sort()), ratio_draws(sums, counts).T, strict=True))


def _interval(draws: FloatArray, rows: pl.DataFrame) -> list[float] | None:
    _, low, high = estimate(draws)
    if low is None or high is None or rows["user_id"].n_unique() < 2:
        return None
    return [round(low, 4), round(high, 4)]
