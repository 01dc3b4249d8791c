"""The measures by which runs are summarized and compared."""

import polars as pl

from personaworlds.harness.scoring.results import TaskStatus
from personaworlds.harness.scoring.retrieval import RECALL_AT

SCORE = "score"
RETRIEVAL_METRICS = (*RECALL_AT, "recall", "precision", "f1")
METRICS = (SCORE, *RETRIEVAL_METRICS)
# The first of these that a run has stands for it. Runs of earlier versions have no recall at k.
DEFAULT_METRICS = (SCORE, "recall_at_10", "recall")


def metric_rows(results: pl.DataFrame, metric: str) -> pl.DataFrame:
    """The tasks that have this metric, with it in `value`. A run has a score on every task, or on none."""
    precision, recall = pl.col("precision"), pl.col("recall")
    derived = {
        SCORE: pl.when((pl.col("status") == TaskStatus.SCORED.value).any()).then("counted"),
        "f1": (2 * precision * recall / (precision + recall)).fill_nan(0),
    }
    return results.with_columns(value=derived.get(metric, pl.col(metric))).drop_nulls("value")
