"""Which interest claims generated text may express at a time, and which of the user's items it may quote."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Kind, Relation, State
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, is_group_start
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.frames import group_ranges, sort_rows
from personaworlds.transforms.writing.mentions import quotable_topics

# Trying a bounded number of a user's intervals keeps the work linear for users with thousands.
MAX_INTERVALS_TRIED = 24
# People talk about what they saw lately.
RECENT_ITEMS = 12

_is_nonempty = pl.col("until").is_null() | (pl.col("since") < pl.col("until"))


@dataclass(frozen=True)
class InterestIndex:
    intervals: pl.DataFrame
    """`user`, `claim_id`, `polarity`, `topic_id`, `since`, `until`: when a like or dislike may be expressed. Its rows
    of `support` run from `first` to `end`."""
    support: pl.DataFrame
    """`ts`, `obs`, `item`, `item_id`: the quotable supporting events, in order of claim and time."""
    first_seen: pl.DataFrame
    """`user`, `topic_id`, `since`: when each user first saw each quotable topic, in order of user and topic."""

    def with_retractions(self, retractions: pl.DataFrame) -> "InterestIndex":
        """Ends each claim's intervals at its first retraction (`claim_id`, `ts`)."""
        withheld = retractions.group_by("claim_id").agg(withheld=pl.col("ts").min())
        intervals = self.intervals.join(withheld, on="claim_id", how="left", maintain_order="left")
        intervals = intervals.with_columns(until=pl.min_horizontal("until", "withheld")).drop("withheld")
        return replace(self, intervals=intervals.filter(_is_nonempty))

    def choose(self, rows: pl.DataFrame, purpose: str, polarity: str | None) -> pl.DataFrame:
        """See `WorldContext.with_interest`."""
        intervals = self.intervals if polarity is None else self.intervals.filter(pl.col("polarity") == polarity)
        chosen = _take(intervals.drop("user", "since"), _active_interval(intervals, rows, purpose))
        first, end = (chosen[bound].fill_null(0).to_numpy() for bound in ("first", "end"))
        count = _count_before(self.support["ts"], first, end, rows["ts"])
        back = keyed_random.below(np.minimum(count, RECENT_ITEMS), f"{purpose} item", rows["ref"].to_numpy())
        quoted = _take(self.support.drop("ts"), np.where(count > 0, first + count - 1 - back, -1))
        return rows.with_columns(*chosen.drop("first", "end"), *quoted)

    def seen_topic(self, rows: pl.DataFrame, key: str) -> pl.Series:
        """A random topic of each row's user's log, liked or not. Null if first seen later, as it may not exist yet."""
        first, end = group_ranges(self.first_seen["user"], rows["user"])
        chosen = first + keyed_random.below(end - first, "topic", rows[key].to_numpy())
        found = _take(self.first_seen, np.where(first < end, chosen, -1))
        return found.select(pl.when(pl.col("since") < rows["ts"]).then("topic_id")).to_series()


def index_interests(claims: Claims, observed: pl.DataFrame, items: pl.DataFrame, topics: pl.DataFrame) -> InterestIndex:
    """The active intervals of interests that are not sensitive, from their first quotable item on."""
    is_quotable = pl.col("topic_id").is_in(quotable_topics(topics)["topic_id"].cast(pl.Int64).implode())
    interests = (
        claims.claims.filter(pl.col("kind") == Kind.INTEREST, ~pl.col("sensitive"), pl.col("polarity").is_not_null())
        .select("user", "claim_id", "polarity", topic_id=pl.col("topic_ids").list.first().cast(pl.Int64))
        .filter(is_quotable)
        .with_row_index("claim")
    )
    cited = claims.evidence.filter(pl.col("relation") == Relation.SUPPORTS).select("claim_id", "obs")
    cited = cited.join(interests.select("claim_id", "claim"), on="claim_id").select("claim", "obs")
    support = cited.with_columns(observed.select("ts", "item", "quotable")[cited["obs"]]).filter("quotable")
    support = sort_rows(support, "claim", "obs").with_columns(row=pl.int_range(pl.len()))
    row = pl.col("row")
    extents = support.group_by("claim").agg(first_ts=pl.col("ts").min(), first=row.min(), end=row.max() + 1)
    intervals = (
        claims.states.filter(pl.col("state") == State.ACTIVE)
        .select("claim_id", "valid_from", until="valid_to")
        .join(interests.join(extents, on="claim"), on="claim_id")
        .with_columns(since=pl.max_horizontal("valid_from", "first_ts"))
        .filter(_is_nonempty)
        .select("user", "claim_id", "polarity", "topic_id", "since", "until", "first", "end")
        .sort("user", "since", "topic_id", "claim_id")
    )
    quotes = support.select("ts", "obs", "item").with_columns(items["item_id"].gather(support["item"]))
    seen = observed.select("user", "topic_id", since="ts").filter(is_quotable)
    seen = sort_rows(seen, "user", "topic_id")
    first_seen = seen.filter(is_group_start(seen["user"].to_numpy(), seen["topic_id"].to_numpy()))
    return InterestIndex(intervals, quotes, first_seen)


def _active_interval(intervals: pl.DataFrame, rows: pl.DataFrame, purpose: str) -> IntArray:
    """For each row, the row number of one of the user's intervals that holds at its time, or -1."""
    first, end = group_ranges(intervals["user"], rows["user"])
    begun = _count_before(intervals["since"], first, end, rows["ts"])
    ends = intervals["until"].to_physical().fill_null(np.iinfo(np.int64).max).to_numpy()
    now = rows["ts"].to_physical().to_numpy()
    start = keyed_random.below(begun, purpose, rows["ref"].to_numpy())
    chosen = np.full(rows.height, -1)
    for attempt in range(MAX_INTERVALS_TRIED):
        seeking = np.flatnonzero((chosen < 0) & (attempt < begun))
        tried = first[seeking] + (start[seeking] + attempt) % begun[seeking]
        chosen[seeking] = np.where(now[seeking] < ends[tried], tried, -1)
    return chosen


def _count_before(times: pl.Series, first: IntArray, end: IntArray, now: pl.Series) -> IntArray:
    """How many of each sorted range of `times` come before its `now`, by a vectorized binary search."""
    sorted_times, limit = times.to_physical().to_numpy(), now.to_physical().to_numpy()
    low, high = first.copy(), end.copy()
    while len(searching := np.flatnonzero(low < high)):
        middle = (low[searching] + high[searching]) // 2
        is_before = sorted_times[middle] < limit[searching]
        low[searching[is_before]] = middle[is_before] + 1
        high[searching[~is_before]] = middle[~is_before]
    return low - first


def _take(table: pl.DataFrame, numbers: IntArray) -> pl.DataFrame:
    """The numbered rows, with nulls for -1."""
    return pl.concat([table.clear(1), table])[numbers + 1]
