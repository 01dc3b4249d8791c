"""What `summary.json` says of a run's results."""

from collections import Counter

import polars as pl

from personaworlds.harness.answers import CUT_PROMPTS, TOKEN_FIELDS
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.means import mean_scores, small_types, with_whole_pairs
from personaworlds.harness.scoring.metrics import RETRIEVAL_METRICS, SCORE, metric_rows
from personaworlds.harness.scoring.results import TaskStatus

COMMONEST_ERRORS = 5


def summarize(results: pl.DataFrame) -> Row:
    scored = with_whole_pairs(results.filter(status=TaskStatus.SCORED.value))
    errors = results["error"].drop_nulls().value_counts().sort("count", "error", descending=[True, False])
    by_type = results.sort("type").group_by("type", maintain_order=True)
    return mean_scores(with_whole_pairs(metric_rows(results, SCORE)), "value") | {
        "small_types": small_types(results),
        "answered": mean_scores(scored, "corrected", every_type=True),
        "counts": _counts(results) | {"users": results["user_id"].n_unique()},
        "counts_by_type": {name: _counts(rows) for (name,), rows in by_type},
        "errors": dict(errors.head(COMMONEST_ERRORS).iter_rows()),
        "retrieval": _retrieval(results),
        "tokens": {name.removesuffix("_tokens"): int(results[name].sum()) for name in TOKEN_FIELDS},
        "truncated_prompts": int(results["truncated_prompts"].sum()),
        CUT_PROMPTS: int(results[CUT_PROMPTS].sum()),
        "seconds": round(results["seconds"].sum(), 3),
    }


def _counts(results: pl.DataFrame) -> dict[str, int]:
    statuses = Counter(results["status"])
    return {"tasks": len(results)} | {status.value: statuses[status] for status in TaskStatus}


def _retrieval(results: pl.DataFrame) -> Row | None:
    rows = {name: metric_rows(results, name) for name in RETRIEVAL_METRICS}
    if all(own.is_empty() for own in rows.values()):
        return None
    return {"tasks": len(rows["recall"])} | {name: mean_scores(own, "value") for name, own in rows.items()}
