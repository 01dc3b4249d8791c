"""How well gates' decisions match the truth. Chats are pooled, and users are resampled."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from personaworlds.harness.history import Row
from personaworlds.harness.scoring.bootstrap import estimate, estimate_columns, resample_weights
from personaworlds.studies.storage.user_chats import IS_FIRST_REQUEST, IS_REQUEST
from personaworlds.transforms.arrays import FloatArray

SCOPES = {"all": pl.lit(True), "requests": IS_REQUEST, "first requests": IS_FIRST_REQUEST}
# Chats scored on each side of a shift in habits: enough to revise a note, and about a quarter of a simulated history.
AROUND_SHIFT = 15
JUST_BEFORE = pl.col("since_shift").is_between(-AROUND_SHIFT, -1)
JUST_AFTER = pl.col("since_shift").is_between(0, AROUND_SHIFT - 1)


def gate_scores(decisions: Mapping[str, pl.DataFrame], against: str) -> pl.DataFrame:
    """Scores each gate from its frame: the chats' truth, with `stored`. `f1_gap` is its F1 minus that of `against`."""
    rows = []
    for scope, within in SCOPES.items():
        draws = {gate: _draws(chats, within) for gate, chats in decisions.items()}
        for gate, own in draws.items():
            rows.append({"gate": gate, "chats": scope} | _estimates(own | {"f1_gap": own["f1"] - draws[against]["f1"]}))
    return _table(rows)


def shift_scores(decisions: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Scores each gate just after a user's habits shift. `f1_change` is the change from just before the shift."""
    rows = []
    for gate, chats in decisions.items():
        before, after = _draws(chats, JUST_BEFORE), _draws(chats, JUST_AFTER)
        rows.append({"gate": gate} | _estimates(after | {"f1_change": after["f1"] - before["f1"]}))
    return _table(rows)


def _draws(chats: pl.DataFrame, within: pl.Expr) -> dict[str, FloatArray]:
    """Bootstrap draws of F1 and the error rates. All gates and scopes share resamples, so differences are paired."""
    worth, stored = pl.col("worth_keeping"), pl.col("stored")
    outcomes = worth & stored, worth & ~stored, ~worth & stored, ~worth & ~stored
    users = chats.group_by("user_id").agg((one & within).sum().alias(str(at)) for at, one in enumerate(outcomes))
    counts = users.sort("user_id").drop("user_id").to_numpy()
    tp, fn, fp, tn = (resample_weights(len(users)) @ counts).T
    with np.errstate(invalid="ignore"):
        fnr, fpr = fn / (tp + fn), fp / (fp + tn)
        f1 = 2 * tp / (2 * tp + fn + fp)
    return {"f1": f1, "false_negative_rate": fnr, "false_positive_rate": fpr, "informedness": 1 - fnr - fpr}


def _estimates(draws: dict[str, FloatArray]) -> Row:
    """Each statistic's value and interval, as columns. A rate over no chats is null; one user gives no interval."""
    row: Row = {}
    for name, values in draws.items():
        row |= dict(zip(estimate_columns(name), estimate(values), strict=True))
    return row


def _table(rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={name: pl.String if name in ("gate", "chats") else pl.Float64 for name in rows[0]})
