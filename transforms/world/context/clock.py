"""Waking hours, local time, and where a user is at a time."""

from typing import Any

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.engagements.shard import TIME

MINUTE = 60
HOUR = 3600
DAY = 24 * HOUR

# When users wake and for how long, in standard time at home. Summer time and trips can shift it to 06:30 or midnight.
WAKES = 8 * HOUR + 30 * MINUTE
AWAKE = 12 * HOUR + 30 * MINUTE


def seconds(count: pl.Expr | int) -> pl.Expr:
    return pl.duration(seconds=count, time_unit="us")


def local_day(ts: pl.Expr) -> pl.Expr:
    """Days since 1970 by the clocks of this row's `utc_offset`."""
    return (ts.dt.epoch("s") + pl.col("utc_offset")) // DAY


def instant(day: pl.Expr, second: pl.Expr) -> pl.Expr:
    return ((day * DAY + second) * 1_000_000).cast(TIME)


def is_weekend(day: int | pl.Expr) -> Any:
    return (day + 3) % 7 >= 5  # Day 0, 1 January 1970, was a Thursday.


def log_uniform(low: float, high: float | pl.Expr, purpose: str, key: str = "ref") -> pl.Expr:
    """A whole number from `low` to `high`, log-uniformly distributed, as waiting times are."""
    return (low * (high / low) ** keyed_random.uniform_expr(purpose, key)).cast(pl.Int64)


def waking_seconds(ts: pl.Expr) -> pl.Expr:
    """A time as a count of waking seconds, which skips the nights of a user with this row's `utc_offset`."""
    since_waking = ts.dt.epoch("s") + pl.col("utc_offset") - WAKES
    return since_waking // DAY * AWAKE + (since_waking % DAY).clip(upper_bound=AWAKE)


def from_waking_seconds(awake: pl.Expr) -> pl.Expr:
    return ((awake // AWAKE * DAY + awake % AWAKE + WAKES - pl.col("utc_offset")) * 1_000_000).cast(TIME)


def after_waking(ts: pl.Expr, wait: pl.Expr) -> pl.Expr:
    return from_waking_seconds(waking_seconds(ts) + wait)


def time_within(start: pl.Expr, end: pl.Expr, purpose: str) -> pl.Expr:
    """A waking time well inside a span, and after its start even if the user is awake for only a second of it."""
    length = waking_seconds(end) - waking_seconds(start)
    wait = (length * (0.2 + 0.6 * keyed_random.uniform_expr(purpose, "ref"))).cast(pl.Int64)
    return after_waking(start, wait.clip(lower_bound=1))


def repeat_rows(rows: pl.DataFrame, name: str = "nth") -> pl.DataFrame:
    """Each row `n` times, numbered from 0."""
    return rows.filter(pl.col("n") > 0).with_columns(pl.int_ranges("n").alias(name)).explode(name)


def sample_times(people: pl.DataFrame, purpose: str) -> pl.DataFrame:
    """A stratified sample of times: one in each of `n` equal parts of the waking hours of a user's span."""
    first, last = waking_seconds(pl.col("start_ts")) + 1, waking_seconds(pl.col("to_ts"))
    spans = people.select("user", "user_seed", "span_seed", "utc_offset", "n", first=first, length=last - first)
    progress = (pl.col("nth") + keyed_random.uniform_expr("moment", "ref")) / pl.col("n")
    ts = from_waking_seconds(pl.col("first") + (progress * pl.col("length")).cast(pl.Int64))
    return (
        repeat_rows(spans.cast({"n": pl.Int64}).sort("user"))
        .with_columns(ref=keyed_random.bits_expr(purpose, "span_seed", "nth"))
        .select("user", "user_seed", "nth", "n", "ref", ts=ts)
    )


def with_location(rows: pl.DataFrame, stays: pl.DataFrame, at: str, *columns: str) -> pl.DataFrame:
    """Adds columns of the stay in which each row's user is at that time."""
    found = join_latest(rows.select("user", at=at), stays, at="at", since="from_ts")
    return rows.with_columns(found.select(columns))


def utc_offsets(rows: pl.DataFrame, at: str = "ts") -> pl.Series:
    """Seconds by which the clocks of each row's `timezone` are ahead of UTC at that time."""
    zones = rows.select("timezone", at=at).with_row_index("row").partition_by("timezone", as_dict=True)
    if not zones:
        return pl.Series("offset", dtype=pl.Int64)
    local = [part["at"].dt.convert_time_zone(str(zone)).dt.replace_time_zone("UTC") for (zone,), part in zones.items()]
    offsets = pl.concat(zones.values()).with_columns(local=pl.concat(local)).sort("row")
    return (offsets["local"] - offsets["at"]).dt.total_seconds().alias("offset")


def from_local(times: pl.DataFrame, timezone: pl.Series) -> pl.DataFrame:
    """Each column of clock times, which may have nulls, as instants."""
    stacked = pl.concat(times.select(timezone.alias("timezone"), at=name) for name in times.columns)
    known = stacked["at"].is_not_null().arg_true()
    stacked = stacked[known]
    guess = stacked.with_columns(pl.col("at") - seconds(pl.lit(utc_offsets(stacked, "at"))))
    instants = stacked.select(pl.col("at") - seconds(pl.lit(utc_offsets(guess, "at")))).to_series()
    filled = pl.concat(times.get_columns()).to_physical().scatter(known, instants.to_physical()).cast(TIME)
    return pl.DataFrame({name: filled.slice(nth * len(times), len(times)) for nth, name in enumerate(times.columns)})
