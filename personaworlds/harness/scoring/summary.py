"""Means of a run's results, with their intervals."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from personaworlds.harness.answers import TOKEN_FIELDS
from personaworlds.harness.history import Row
from personaworlds.harness.run_folder import RESULTS, read_identity
from personaworlds.harness.scoring.bootstrap import estimate, ratio_draws
from personaworlds.harness.scoring.results import TaskStatus
from personaworlds.harness.task_set import TaskSet
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.arrays import FloatArray

COMMONEST_ERRORS = 5


def summarize(results: pl.DataFrame) -> Row:
    scored = results.filter(status=TaskStatus.SCORED.value)
    errors = results["error"].drop_nulls().value_counts().sort("count", "error", descending=[True, False])
    by_type = results.sort("type").group_by("type", maintain_order=True)
    return _mean_scores(scored, "corrected") | {
        "counts": _counts(results) | {"users": results["user_id"].n_unique()},
        "counts_by_type": {name: _counts(rows) for (name,), rows in by_type},
        "errors": dict(errors.head(COMMONEST_ERRORS).iter_rows()),
        "retrieval": _retrieval(results.drop_nulls("recall")),
        "tokens": {name.removesuffix("_tokens"): int(results[name].sum()) for name in TOKEN_FIELDS},
        "truncated_prompts": int(results["truncated_prompts"].sum()),
        "seconds": round(results["seconds"].sum(), 3),
    }


def read_results(folder: Path, task_set: TaskSet) -> pl.DataFrame:
    identity = read_identity(folder)
    if identity is None or not (folder / RESULTS).exists():
        raise InputError(f"{folder} holds no finished run. Name the --out folder of one.")
    if differing := [name for name, value in task_set.identity.items() if identity.get(name) != value]:
        raise InputError(f"{folder} is a run on another {differing[0]}, so its scores do not compare with this one's.")
    return pl.read_parquet((folder / RESULTS).read_bytes()).with_columns(agent=pl.lit(identity["agent"]))


def compare_runs(results: pl.DataFrame, other: pl.DataFrame) -> Row:
    """Compares two runs on the tasks that both were scored on. `difference` is `results` minus `other`."""
    theirs = other.filter(status=TaskStatus.SCORED.value).select("task_id", theirs="corrected")
    shared = results.filter(status=TaskStatus.SCORED.value).join(theirs, on="task_id", maintain_order="left")
    return {
        "agent": other["agent"][0],
        "tasks": len(shared),
        "this": _mean_scores(shared, "corrected"),
        "other": _mean_scores(shared, "theirs"),
        "difference": _mean_scores(shared.with_columns(lead=pl.col("corrected") - pl.col("theirs")), "lead"),
    }


def _counts(results: pl.DataFrame) -> dict[str, int]:
    statuses = Counter(results["status"])
    return {"tasks": len(results)} | {status.value: statuses[status] for status in TaskStatus}


def _mean_scores(scored: pl.DataFrame, value: str) -> Row:
    """Means of `value` with intervals: by type, by number of platforms, and `overall`, where types weigh the same."""
    types, platforms = _mean_draws(scored, "type", value), _mean_draws(scored, "n_platforms", value)
    overall = np.ma.masked_invalid(list(types.values())).mean(axis=0).filled(np.nan) if types else None
    return {
        "overall": None if overall is None else float(np.mean([draws[0] for draws in types.values()])),
        "by_type": {name: float(draws[0]) for name, draws in types.items()},
        "by_platforms": {name: float(draws[0]) for name, draws in platforms.items()},
        "intervals": {
            "overall": None if overall is None else _interval(overall, scored),
            "by_type": {name: _interval(draws, scored.filter(type=name)) for name, draws in types.items()},
            "by_platforms": {n: _interval(draws, scored.filter(n_platforms=int(n))) for n, draws in platforms.items()},
        },
    }


def _mean_draws(scored: pl.DataFrame, group: str, value: str) -> dict[str, FloatArray]:
    """The bootstrap draws of each group's mean. All groups share the resamples, so `overall` can average them."""
    if scored.is_empty():
        return {}
    users, groups = ((scored[column].rank("dense") - 1).to_numpy() for column in ("user_id", group))
    sums, counts = np.zeros((2, users.max() + 1, groups.max() + 1))
    np.add.at(sums, (users, groups), scored[value].to_numpy())
    np.add.at(counts, (users, groups), 1)
    return dict(zip(map(str, scored[group].unique().sort()), ratio_draws(sums, counts).T, strict=True))


def _interval(draws: FloatArray, rows: pl.DataFrame) -> list[float] | None:
    _, low, high = estimate(draws)
    if low is None or high is None or rows["user_id"].n_unique() < 2:
        return None
    return [round(low, 4), round(high, 4)]


def _retrieval(cited: pl.DataFrame) -> Row | None:
    """The citations' mean recall, precision and F1. Recall alone would be perfect for citing every event."""
    if cited.is_empty():
        return None
    precision, recall = pl.col("precision"), pl.col("recall")
    cited = cited.with_columns(f1=(2 * precision * recall / (precision + recall)).fill_nan(0))
    return {"tasks": len(cited)} | {name: _mean_scores(cited, name) for name in ("recall", "precision", "f1")}
