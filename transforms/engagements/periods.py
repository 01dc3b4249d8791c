"""Counts each topic's audience by calendar period, so that a user can be compared with others at the same time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import FloatArray, IntArray

# Enough to follow a season's products through a year, and a film's release through a few months.
CALENDAR_PERIODS = 32


def period_starts(events_per_day: pl.DataFrame) -> IntArray:
    """The days that cut the log into periods of about equal activity. From `day` and `len`; a day may repeat."""
    days = events_per_day.group_by("day").agg(pl.col("len").cast(pl.Int64).sum()).sort("day")
    period = (pl.col("len").cum_sum() - pl.col("len")) * CALENDAR_PERIODS // pl.col("len").sum()
    return days.filter(period.diff() > 0)["day"].to_physical().to_numpy().astype(np.int64)


def count_by_period(events: pl.DataFrame, item_topics: pl.DataFrame, starts: IntArray) -> pl.DataFrame:
    """`topic_id`, `period`, `n` for some items' `user_item_events`. A null topic stands for all items.

    A user counts once per item, in the period in which they first saw it.
    """
    firsts = events.group_by("item_id", "user_id").agg(pl.col("day").min())
    period = np.searchsorted(starts, firsts["day"].to_physical().to_numpy(), side="right")
    by_item = firsts.with_columns(period=period).group_by("item_id", "period").agg(n=pl.len().cast(pl.Int64))
    by_topic = by_item.join(item_topics, on="item_id").group_by("topic_id", "period").agg(pl.col("n").sum())
    return pl.concat([by_topic, by_item.group_by("period").agg(pl.col("n").sum())], how="diagonal")


@dataclass(frozen=True)
class PeriodCounts:
    starts: IntArray
    """The first day of each period but the first, counted from 1970."""
    by_topic: FloatArray
    """Topics by periods: pairs of a user and an item on the topic."""
    totals: FloatArray
    """For each period: pairs of a user and any item."""

    @classmethod
    def of(cls, counts: pl.DataFrame, starts: IntArray, n_topics: int) -> Self:
        """Sums every partition's `count_by_period`."""
        sums = np.zeros((n_topics + 1, len(starts) + 1))
        np.add.at(
            sums,
            (counts["topic_id"].fill_null(n_topics).to_numpy(), counts["period"].to_numpy()),
            counts["n"].to_numpy(),
        )
        return cls(starts, sums[:-1], sums[-1])
