"""Shifts and coarsens timestamps, so that a time known from elsewhere does not identify a row."""

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.keys import keyed_numbers

STEPS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}


def move_times(engagements: pl.DataFrame, key: bytes, privacy: PrivacySettings, dates_only: bool) -> pl.DataFrame:
    """Shifts each (packed) `user_id` by one offset, which keeps gaps, then rounds down to `privacy.time_step`."""
    ts = pl.col("ts")
    if privacy.max_shift_minutes and not dates_only and engagements.height:
        users = engagements["user_id"].unique()
        max_shift = privacy.max_shift_minutes * 60
        draws = keyed_numbers(users.bin.encode("hex"), "shift", key)
        seconds = (draws % (2 * max_shift + 1)).cast(pl.Int64) - max_shift
        ts += pl.duration(seconds=pl.col("user_id").replace_strict(users, seconds, return_dtype=pl.Int64))
    if privacy.time_step != "exact":
        ts = ts.dt.truncate(STEPS[privacy.time_step])
    return engagements.with_columns(ts)
