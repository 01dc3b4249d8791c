"""How well gates' decisions match the truth. Chats are pooled, and users are resampled."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from personaworlds.harness.history import Row
from personaworlds.harness.scoring.intervals import Floats, ends, user_weights
from personaworlds.studies.storage.lives import BEGINS_A_MATTER, IS_REQUEST

SCOPES = {"all": pl.lit(True), "requests": IS_REQUEST, "first requests": BEGINS_A_MATTER}
# So many chats either side of a shift: time for a note to be revised, and about a quarter of a simulated life.
AROUND_SHIFT = 15
JUST_BEFORE = pl.col("since_shift").is_between(-AROUND_SHIFT, -1)
JUST_AFTER = pl.col("since_shift").is_between(0, AROUND_SHIFT - 1)


def gate_scores(decisions: Mapping[str, pl.DataFrame], against: str) -> pl.DataFrame:
    """Each gate's frame is the truth of the same chats, with `stored`. `f1_gap` is its F1 less that of `against`."""
    rows = []
    for scope, within in SCOPES.items():
        draws = {gate: _draws(chats, within) for gate, chats in decisions.items()}
        for gate, own in draws.items():
            rows.append({"gate": gate, "chats": scope} | _figures(own | {"f1_gap": own["f1"] - draws[against]["f1"]}))
    return _table(rows)


def shift_scores(decisions: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Just after a shift. `f1_change` is from just before it."""
    rows = []
    for gate, chats in decisions.items():
        before, after = _draws(chats, JUST_BEFORE), _draws(chats, JUST_AFTER)
        rows.append({"gate": gate} | _figures(after | {"f1_change": after["f1"] - before["f1"]}))
    return _table(rows)


def _draws(chats: pl.DataFrame, within: pl.Expr) -> dict[str, Floats]:
    """Every gate and scope meets the same resamples, so differences are paired."""
    worth, stored = pl.col("worth_keeping"), pl.col("stored")
    outcomes = worth & stored, worth & ~stored, ~worth & stored, ~worth & ~stored
    users = chats.group_by("user_id").agg((one & within).sum().alias(str(at)) for at, one in enumerate(outcomes))
    counts = users.sort("user_id").drop("user_id").to_numpy()
    kept, missed, wasted, skipped = (user_weights(len(users))[: None if len(users) > 1 else 1] @ counts).T
    with np.errstate(invalid="ignore"):
        misses, wastes = missed / (kept + missed), wasted / (wasted + skipped)
        f1 = 2 * kept / (2 * kept + missed + wasted)
    return {"f1": f1, "false_negative_rate": misses, "false_positive_rate": wastes, "informedness": 1 - misses - wastes}


def _figures(draws: dict[str, Floats]) -> Row:
    """A rate of no chats is null, and one user gives no interval."""
    row: Row = {}
    for name, values in draws.items():
        low, high = (None, None) if np.isnan(values[1:]).all() else ends(values)
        row |= {name: None if np.isnan(values[0]) else float(values[0]), f"{name}_low": low, f"{name}_high": high}
    return row


def _table(rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={name: pl.String if name in ("gate", "chats") else pl.Float64 for name in rows[0]})
