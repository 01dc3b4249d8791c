"""When people are active: the population's days and hours, each user's place in them, and sessions drawn anew."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import (
    FloatArray,
    IntArray,
    expand_ranges,
    group_cumsum,
    group_start,
    is_group_start,
)
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.random_choice import weighted_choice
from personaworlds.transforms.synthesis.copula import normal

DAY, HOUR = 86_400, 3600
# The calendar is cut into this many spans of equal activity, and is even within each but for the weekdays.
SPANS = 32
# A user with more sessions weighs as one with this many.
MOST_SESSIONS = 20
# The log standard deviation of the sizes of one user's sessions.
SIZE_SPREAD = 0.8
LONGEST_STEP = 29 * 60


@dataclass(frozen=True)
class Calendar:
    """Times are given as positions from 0 to 1 in the population's activity, so that seasons and growth carry over."""

    first_day: int
    days: FloatArray
    """The position at which each day starts, and the last one ends."""
    hours: FloatArray
    """The same for the hours of a day."""
    apps: dict[str | None, float]
    dates_only: bool

    @classmethod
    def fit(cls, sessions: pl.DataFrame, crowd: int, dates_only: bool) -> Self:
        """`sessions` has `user`, `ts` and `platform`. A day, hour or app that few users have gets no session."""
        sessions = sessions.with_columns(
            weight=(MOST_SESSIONS / pl.len().over("user")).clip(upper_bound=1),
            day=pl.col("ts").dt.date().to_physical(),
        )
        spans = sessions.group_by("user").agg(first=pl.min("day"), last=pl.max("day"))
        first, last = sorted((spans["first"].sort()[crowd - 1], spans["last"].sort()[-crowd]))
        inside = sessions["day"].clip(first, last).to_numpy() - first
        active = np.r_[0, np.bincount(inside, sessions["weight"].to_numpy(), last - first + 1).cumsum()]
        knots = np.unique(
            np.r_[0, np.searchsorted(active, np.linspace(0, active[-1], SPANS + 1)[1:-1]), len(active) - 1]
        )
        smooth = np.diff(np.interp(np.arange(len(active)), knots, active[knots]))
        weekdays = _shares(sessions, pl.col("day") % 7, crowd)
        per_day = (smooth + 1e-9) * [weekdays.get(day % 7, 1e-9) for day in range(first, last + 1)]
        hours = _shares(sessions, pl.col("ts").dt.hour(), crowd)
        per_hour = np.array([hours.get(hour, 1e-9) for hour in range(24)])
        return cls(
            first,
            _edges(per_day),
            _edges(per_hour),
            _shares(sessions, pl.col("platform"), crowd) or {None: 1},
            dates_only,
        )

    def position(self, times: pl.Series) -> FloatArray:
        days = times.dt.epoch("s").to_numpy() / DAY - self.first_day + self.dates_only / 2
        return np.interp(days, np.arange(len(self.days)), self.days)

    def hour_position(self, times: pl.Series) -> FloatArray:
        return np.interp(times.dt.epoch("s").to_numpy() % DAY / HOUR, np.arange(25), self.hours)

    def seconds(self, position: FloatArray, hour_position: FloatArray) -> IntArray:
        day = self.first_day + np.searchsorted(self.days[1:-1], position, side="right")
        within = 0 if self.dates_only else np.interp(hour_position, self.hours, np.arange(25)) * HOUR
        return (day * DAY + within).astype(np.int64)


def _shares(sessions: pl.DataFrame, value: pl.Expr, crowd: int) -> dict:
    counts = sessions.group_by(value=value).agg((pl.col("weight") * 1000).cast(pl.Int64).sum(), n=pl.n_unique("user"))
    counts = counts.filter(pl.col("n") >= crowd).sort("value")
    return dict(counts.select("value", pl.col("weight") / pl.col("weight").sum()).rows())


def _edges(weights: FloatArray) -> FloatArray:
    return np.r_[0, weights.cumsum()] / weights.sum()


def session_starts(observed: pl.DataFrame) -> pl.DataFrame:
    return observed.filter(pl.struct("user", "session").is_first_distinct()).select("user", "ts", "platform")


def rhythm_features(observed: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """A row per user, in order: what `draw_times` needs."""
    sessions = session_starts(observed)
    angle = 2 * np.pi * calendar.hour_position(sessions["ts"])
    sessions = sessions.with_columns(position=calendar.position(sessions["ts"]), x=np.cos(angle), y=np.sin(angle))
    x, y, n = pl.mean("x"), pl.mean("y"), pl.len()
    # The mean resultant length, without the bias that few sessions give it.
    focus = ((n * (x**2 + y**2) - 1) / (n - 1).clip(1)).clip(0.01, 0.99).sqrt()
    by_user = sessions.group_by("user").agg(
        n_sessions=n,
        start=pl.min("position"),
        reach=(pl.max("position") - pl.min("position")) / (1 - pl.min("position")).clip(1e-6),
        hour=(pl.arctan2(y, x) / (2 * np.pi)) % 1,
        hour_spread=(-2 * focus.log()).sqrt() / (2 * np.pi),
    )
    same = (pl.col("user") == pl.col("user").shift()) & (pl.col("session") == pl.col("session").shift())
    steps = observed.select("user", step=pl.when(same).then(pl.col("ts").diff().dt.total_seconds()))
    sizes = steps.group_by("user").agg(n=n, step=pl.median("step").fill_null(0))
    return (
        by_user.join(sizes, on="user")
        .sort("user")
        .select(
            "start", "reach", "hour", "hour_spread", "step",
            log_rows=pl.col("n").log(), session_share=pl.col("n_sessions").log() / pl.col("n").log().clip(0.1),
        )
    )  # fmt: skip


def draw_times(people: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """The rows of people with a `key` and `rhythm_features`, in order of `person` and time.

    A row has its own `key`, a `session_key`, `ts`, `platform`, its `position` in the calendar, and its `progress`
    through the person's rows.
    """
    keys, n_rows = people["key"].to_numpy(), people["log_rows"].exp().round().cast(pl.Int64).to_numpy()
    n_sessions = np.rint(n_rows ** people["session_share"].to_numpy()).astype(np.int64).clip(1, n_rows)
    person, nth = expand_ranges(np.zeros_like(n_sessions), n_sessions)
    own, key = people[person], keyed_random.bits("session", keys[person], nth)
    along = np.where(nth < 2, nth, keyed_random.uniform("day", key))
    start = own["start"].to_numpy()
    position = start + along * own["reach"].to_numpy() * (1 - start)
    hour = (own["hour"].to_numpy() + own["hour_spread"].to_numpy() * normal("hour", key)) % 1
    begins = calendar.seconds(position, hour)

    # Each session has one row, and its share of the rest.
    first = group_start(is_group_start(person))
    filled = group_cumsum(np.exp(SIZE_SPREAD * normal("size", key)), first)
    ends = np.rint(filled / filled[first + n_sessions[person] - 1] * (n_rows - n_sessions)[person]).astype(np.int64)
    sizes = 1 + ends - np.where(nth > 0, np.roll(ends, 1), 0)
    session, place = expand_ranges(np.zeros_like(sizes), sizes)
    row_key = keyed_random.bits("row", key[session], place)
    steps = own["step"].to_numpy()[session] * -np.log2(1 - keyed_random.uniform("step", row_key))
    offsets = group_cumsum(steps.clip(0, LONGEST_STEP) * (place > 0), group_start(place == 0))
    rows = pl.DataFrame(
        {
            "person": person[session],
            "key": row_key,
            "session_key": key[session],
            "ts": pl.Series((begins[session] + offsets.astype(np.int64)) * 1_000_000).cast(TIME),
            "platform": weighted_choice(calendar.apps, "app", key).cast(pl.String).gather(session),
            "position": position[session],
        }
    ).sort("person", "ts", "key")
    return rows.with_columns(progress=((pl.int_range(pl.len()) + 0.5) / pl.len()).over("person"))
