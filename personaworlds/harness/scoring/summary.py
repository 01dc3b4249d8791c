"""Means of a run's results, with their intervals."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.harness.answers import RESULTS, identity_of
from personaworlds.harness.asking import TOKEN_FIELDS
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.intervals import ends, user_weights
from personaworlds.harness.scoring.results import Status
from personaworlds.harness.task_set import TaskSet
from personaworlds.schemas.errors import InputError

COMMONEST_ERRORS = 5


def summary(results: pl.DataFrame) -> Row:
    scored = results.filter(status=Status.SCORED.value)
    errors = results["error"].drop_nulls().value_counts().sort("count", "error", descending=[True, False])
    return _scores(scored, "corrected") | {
        "counts": _counts(results) | {"users": results["user_id"].n_unique()},
        "counts_by_type": {
            name: _counts(rows) for (name,), rows in results.sort("type").group_by("type", maintain_order=True)
        },
        "errors": dict(errors.head(COMMONEST_ERRORS).iter_rows()),
        "retrieval": _retrieval(results.drop_nulls("recall")),
        "tokens": {name.removesuffix("_tokens"): int(results[name].sum()) for name in TOKEN_FIELDS},
        "seconds": round(results["seconds"].sum(), 3),
    }


def earlier_results(folder: Path, exam: TaskSet) -> pl.DataFrame:
    identity = identity_of(folder)
    if identity is None or not (folder / RESULTS).exists():
        raise InputError(f"{folder} holds no finished run. Name the --out folder of one.")
    if differing := [name for name, value in exam.identity.items() if identity.get(name) != value]:
        raise InputError(f"{folder} is a run on another {differing[0]}, so its scores do not compare with this one's.")
    return pl.read_parquet((folder / RESULTS).read_bytes()).with_columns(agent=pl.lit(identity["agent"]))


def comparison(results: pl.DataFrame, other: pl.DataFrame) -> Row:
    """This run less the other, on only those tasks that both were scored on."""
    theirs = other.filter(status=Status.SCORED.value).select("task_id", theirs="corrected")
    shared = results.filter(status=Status.SCORED.value).join(theirs, on="task_id", maintain_order="left")
    return {
        "agent": other["agent"][0],
        "tasks": len(shared),
        "this": _scores(shared, "corrected"),
        "other": _scores(shared, "theirs"),
        "difference": _scores(shared.with_columns(lead=pl.col("corrected") - pl.col("theirs")), "lead"),
    }


def _counts(results: pl.DataFrame) -> dict[str, int]:
    return {"tasks": len(results)} | {status.value: int((results["status"] == status.value).sum()) for status in Status}


def _scores(scored: pl.DataFrame, value: str) -> Row:
    """Every type weighs the same in `overall`, however many tasks it has."""
    types, platforms = _draws(scored, "type", value), _draws(scored, "n_platforms", value)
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


def _draws(scored: pl.DataFrame, group: str, value: str) -> dict[str, NDArray[np.float64]]:
    """Each group's mean, then its mean in each resample of the users: NaN where it has none of them."""
    if scored.is_empty():
        return {}
    users, names = ((scored[column].rank("dense") - 1).to_numpy() for column in ("user_id", group))
    sums, counts = np.zeros((2, users.max() + 1, names.max() + 1))
    np.add.at(sums, (users, names), scored[value].to_numpy())
    np.add.at(counts, (users, names), 1)
    weights = user_weights(len(sums))
    with np.errstate(invalid="ignore"):
        means = (weights @ sums) / (weights @ counts)
    return dict(zip(map(str, scored[group].unique().sort()), means.T, strict=True))


def _interval(draws: NDArray[np.float64], rows: pl.DataFrame) -> list[float] | None:
    if rows["user_id"].n_unique() < 2:
        return None
    return [round(end, 4) for end in ends(draws)]


def _retrieval(cited: pl.DataFrame) -> Row | None:
    """Precision stands beside recall, which citing everything would make perfect."""
    if cited.is_empty():
        return None
    precision, recall = pl.col("precision"), pl.col("recall")
    cited = cited.with_columns(f1=(2 * precision * recall / (precision + recall)).fill_nan(0))
    return {"tasks": len(cited)} | {name: _scores(cited, name) for name in ("recall", "precision", "f1")}
