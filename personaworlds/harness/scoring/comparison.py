"""Compares runs on the same tasks, with paired intervals."""

from collections.abc import Mapping, Sequence

import polars as pl

from personaworlds.harness.history import Row
from personaworlds.harness.scoring.bootstrap import Estimate, estimate_columns
from personaworlds.harness.scoring.means import mean_scores, overall_types, with_whole_pairs
from personaworlds.harness.scoring.metrics import RETRIEVAL_METRICS, SCORE, metric_rows
from personaworlds.harness.scoring.results import TaskStatus

OVERALL = "overall"


def shared_rows(runs: Sequence[pl.DataFrame], metric: str) -> list[pl.DataFrame]:
    """Each run's `metric_rows` on the tasks that all of them have, in one order and with one `type_tasks`."""
    each = [metric_rows(results, metric) for results in runs]
    sizes = pl.concat(rows.select("task_id", pl.col("type_tasks").cast(pl.Int64)) for rows in each)
    shared = sizes.filter(pl.len().over("task_id") == len(runs)).group_by("task_id").min()
    each = [rows.drop("type_tasks").join(shared, on="task_id").sort("task_id") for rows in each]
    return [with_whole_pairs(rows) for rows in each] if metric == SCORE else each


def _paired_difference(rows: pl.DataFrame, other: pl.DataFrame, every_type: bool = False) -> Row:
    """The means of `rows` less `other`, both from `shared_rows`."""
    return mean_scores(rows.with_columns(lead=pl.col("value") - other["value"]), "lead", every_type)


def compare_runs(results: pl.DataFrame, other: pl.DataFrame) -> Row:
    """The `comparison` of a summary. Each `difference` is `results` minus `other`."""
    scored = [rows.filter(status=TaskStatus.SCORED.value) for rows in (results, other)]
    retrieval = {name: _compare([results, other], name) for name in RETRIEVAL_METRICS}
    return _compare([results, other], SCORE) | {
        "answered": _compare(scored, SCORE, every_type=True),
        "retrieval": {name: compared for name, compared in retrieval.items() if compared["tasks"]},
    }


def comparison_table(runs: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A row per run and type, `overall` last, with the mean and its difference from the first run's.

    `runs` holds the `shared_rows` by name. The `tasks` of `overall` are those of the types that it includes.
    """
    first = next(iter(runs.values()))
    tasks, included = dict(first.group_by("type").len().sort("type").iter_rows()), overall_types(first)
    tasks[OVERALL] = sum(tasks[name] for name in included)
    table = []
    for run, rows in runs.items():
        means, differences = mean_scores(rows, "value"), _paired_difference(rows, first)
        for name, count in tasks.items():
            in_overall = name == OVERALL or name in included
            table.append((run, name, count, in_overall, *_estimate(means, name), *_estimate(differences, name)))
    estimates = dict.fromkeys((*estimate_columns("mean"), *estimate_columns("difference")), pl.Float64)
    keys = {"run": pl.String, "type": pl.String, "tasks": pl.Int64, "in_overall": pl.Boolean}
    return pl.DataFrame(table, keys | estimates, orient="row")


def _estimate(means: Row, name: str) -> Estimate:
    if name == OVERALL:
        return Estimate(means[OVERALL], *means["intervals"][OVERALL] or ())
    return Estimate(means["by_type"][name], *means["intervals"]["by_type"][name] or ())


def _compare(runs: Sequence[pl.DataFrame], metric: str, every_type: bool = False) -> Row:
    this, other = shared_rows(runs, metric)
    return {
        "tasks": len(this),
        "this": mean_scores(this, "value", every_type),
        "other": mean_scores(other, "value", every_type),
        "difference": _paired_difference(this, other, every_type),
    }
