"""Counts each topic's audience by calendar period, so that a user can be compared with others at the same time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.arrays import FloatArray, IntArray, is_group_start, sort_order
from personaworlds.transforms.frames import with_numbers
from personaworlds.transforms.privacy.packing import dictionary_encode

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
    (ids, items), (_, users) = dictionary_encode(events["item_id"]), dictionary_encode(events["user_id"])
    item, user, day = items.to_numpy(), users.to_numpy(), events["day"].to_physical().to_numpy()
    order = sort_order(item, user, day)
    firsts = order[is_group_start(item[order], user[order])]
    period, n_periods = np.searchsorted(starts, day[firsts], side="right"), len(starts) + 1
    by_item = sparse.csr_array((np.ones(len(firsts), np.int64), (item[firsts], period)), (len(ids), n_periods))
    links = with_numbers(item_topics.select("item_id", "topic_id"), ids.alias("item_id"), "item")
    topic = links["topic_id"].to_numpy()
    has_topic = sparse.csr_array(
        (np.ones(len(links), np.int64), (topic, links["item"].to_numpy())), (topic.max(initial=0) + 1, len(ids))
    )
    sums = (has_topic @ by_item).tocoo()
    by_topic = pl.DataFrame({"topic_id": sums.row, "period": sums.col, "n": sums.data}).cast(pl.Int64)
    totals = pl.DataFrame({"period": np.arange(n_periods), "n": np.bincount(period, minlength=n_periods)})
    return pl.concat([by_topic, totals], how="diagonal")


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
