"""Indexes a shard's observed rows in the units that the tests count.

A *stretch* is a session, or a piece of a long one, within which the user's baseline rate of positives is taken to be
constant. Stretches are numbered through the shard, so a window of one user's history is a range of them. An *encounter*
is everything that a user did with one item in one stretch.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    PrefixSums,
    expand_ranges,
    group_start,
    is_group_start,
    position_in,
    sort_order,
)
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.frames import matching_rows, sort_rows

# The most rows in a stretch: twice a usual session. Over more, the baseline drifts and every common topic appears.
STRETCH_ROWS = 32
# An explicit signal, such as a like or a hide, weighs twice as much as watching or skipping.
EXPLICIT_WEIGHT = 2.0
# An item counts in full this many times and less after that, so that replays cannot outweigh the other rows.
FULL_ENCOUNTERS = 3
# With fewer days or sessions, change over time cannot be told from noise.
TIMELINE_DAYS, TIMELINE_SESSIONS = 3, 6
# Dynamics are judged over this many periods of equal activity, whether a history is eight days or twenty years long.
PERIODS = 24
# With fewer users, the population's topic shares reflect only a few people's interests.
SMALL_POPULATION = 10
# A user with this much of the log has no population to be compared with.
LONE_SHARE = 0.9
DAY = 86_400_000_000


@dataclass(frozen=True)
class HistoryIndex:
    """A shard's rows, encounters and stretches. Each `PrefixSums` gives a total over any range of stretches."""

    shard: Shard
    keeps_sensitive: bool
    user_keys: keyed_random.Bits
    """Each user's random key. It comes from the pseudonym alone, so that no seed changes a claim."""
    rows: pl.DataFrame
    """`obs`, `user`, `stretch`, `ts` (microseconds), `item`, `positive`, `explicit`, `citable`."""
    encounters: pl.DataFrame
    """One row of `rows` for each encounter.

    Also `position` (its row number), `counted` (below 1 for a replay), `weight`, `first_time` (the user's
    first encounter with the item) and `sign_change` (its sign differs from the last encounter with the item).
    """
    item_topics: pl.DataFrame
    """`item`, `topic_id`, in order, for the items and topics that a claim may rest on."""
    first: IntArray
    """Each user's first stretch, and then the number of stretches."""
    user: IntArray
    """Each stretch's user."""
    end: IntArray
    """The time of each stretch's last row."""
    starts_session: BoolArray
    n_rows: PrefixSums
    n_sessions: PrefixSums
    n_days: PrefixSums
    n_encounters: PrefixSums
    n_first_time: PrefixSums
    n_sign_changes: PrefixSums
    weight: PrefixSums
    positive_weight: PrefixSums

    @property
    def small_population(self) -> bool:
        return self.shard.population.n_users < SMALL_POPULATION

    def is_lone_user(self, user: IntArray) -> BoolArray:
        return self.n_rows(self.first[user], self.first[user + 1]) >= LONE_SHARE * self.shard.population.n_events

    def has_timeline(self, user: IntArray, stop: IntArray) -> BoolArray:
        first = self.first[user]
        return (self.n_days(first, stop) >= TIMELINE_DAYS) & (self.n_sessions(first, stop) >= TIMELINE_SESSIONS)

    @cached_property
    def main_topics(self) -> pl.DataFrame:
        """`item`, `topic_id`: the one topic that fits each item best."""
        best = main_topics(self.shard.item_topics, "item")
        return best.filter(position_in(self._keys(self.item_topics, "item"), self._keys(best, "item")) >= 0)

    def on_topics(self, rows: pl.DataFrame, topics: pl.DataFrame) -> pl.DataFrame:
        """Joins `rows` (`user`, `item`), in their order, to the `topics` (`user`, `topic_id`) that the item has."""
        rows = rows.filter(np.isin(rows["user"].to_numpy(), topics["user"].to_numpy()))
        row, place = matching_rows(self.item_topics["item"], rows["item"])
        topics = sort_rows(topics, "user", "topic_id")
        keys = self._keys(topics, "user")
        seen = self._keys(pl.DataFrame([rows["user"][row], self.item_topics["topic_id"][place]]), "user")
        first = position_in(keys, seen)
        hits = np.flatnonzero(first >= 0)
        hit, topic = expand_ranges(first[hits], np.searchsorted(keys, seen[hits], side="right"))
        return rows[row[hits[hit]]].hstack(topics.drop("user")[topic])

    def _keys(self, rows: pl.DataFrame, owner: str) -> IntArray:
        return rows[owner].to_numpy().astype(np.int64) * len(self.shard.population.topics) + rows["topic_id"].to_numpy()

    @cached_property
    def repeat_independence(self) -> FloatArray:
        """After each stretch, how independent the user's responses to one item are: 0 if they never change, up to 1."""
        prefix = self.first[self.user], np.arange(len(self.user)) + 1
        rate = self.positive_weight(*prefix) / self.weight(*prefix)
        changes_if_independent = 2 * rate * (1 - rate) * (self.n_encounters(*prefix) - self.n_first_time(*prefix))
        return np.minimum(self.n_sign_changes(*prefix) / (changes_if_independent + 1), 1)

    def period_edges(self) -> IntArray:
        """A row per user: the first stretch of each period, then the end of the last. No session is split."""
        starts = np.flatnonzero(self.starts_session)
        stops, user = np.append(starts[1:], len(self.user)), self.user[starts]
        middle = self.n_rows(self.first[user], starts) + self.n_rows(starts, stops) / 2
        period = (PERIODS * middle / self.n_rows(self.first[user], self.first[user + 1])).astype(np.int64)
        wanted = np.arange(len(self.first) - 1)[:, None] * PERIODS + np.arange(PERIODS + 1)
        return np.append(starts, len(self.user))[np.searchsorted(user * PERIODS + period, wanted)]


def index_histories(shard: Shard, keep_sensitive: bool) -> HistoryIndex:
    observed = shard.observed
    user, ts = observed["user"].to_numpy().astype(np.int64), observed["ts"].to_physical().to_numpy()
    starts_session = is_group_start(user, observed["session"].to_numpy())
    in_session = np.arange(len(user)) - group_start(starts_session)
    starts_stretch = in_session % STRETCH_ROWS == 0
    starts = np.flatnonzero(starts_stretch)
    stretch = np.cumsum(starts_stretch) - 1
    citable = np.ones(len(shard.items), dtype=bool) if keep_sensitive else ~_sensitive_items(shard)
    rows = observed.select("obs", "item", "positive", "explicit").with_columns(
        user=user, stretch=stretch, ts=ts, citable=citable[observed["item"].to_numpy()]
    )
    claimable = shard.population.topics["claimable"].gather(shard.item_topics["topic_id"]).to_numpy()
    item_topics = shard.item_topics.filter(citable[shard.item_topics["item"].to_numpy()] & claimable)
    encounters = _encounters(rows)
    encounter_stretch = encounters["stretch"].to_numpy()

    def of_rows(values: IntArray | BoolArray) -> PrefixSums:
        return PrefixSums(np.bincount(stretch, values, len(starts)))

    def of_encounters(values: pl.Series) -> PrefixSums:
        return PrefixSums(np.bincount(encounter_stretch, values.to_numpy(), len(starts)))

    sizes = np.bincount(stretch, minlength=len(starts))
    return HistoryIndex(
        shard=shard,
        keeps_sensitive=keep_sensitive,
        user_keys=keyed_random.hash_pseudonym(shard.users["user_id"]),
        rows=rows,
        encounters=encounters,
        item_topics=item_topics.select("item", pl.col("topic_id").cast(pl.Int64)),
        first=np.searchsorted(user[starts], np.arange(len(shard.users) + 1)),
        user=user[starts],
        end=ts[starts + sizes - 1],
        starts_session=starts_session[starts],
        n_rows=PrefixSums(sizes),
        n_sessions=of_rows(starts_session),
        n_days=of_rows(is_group_start(user, ts // DAY)),
        n_encounters=PrefixSums(np.bincount(encounter_stretch, minlength=len(starts))),
        n_first_time=of_encounters(encounters["first_time"]),
        n_sign_changes=of_encounters(encounters["sign_change"]),
        weight=of_encounters(encounters["weight"]),
        positive_weight=of_encounters(encounters["weight"] * encounters["positive"]),
    )


def _sensitive_items(shard: Shard) -> BoolArray:
    sensitive = shard.items["sensitive"].to_numpy().copy()
    on_sensitive_topic = shard.population.topics["sensitive"].gather(shard.item_topics["topic_id"])
    sensitive[shard.item_topics["item"].filter(on_sensitive_topic).to_numpy()] = True
    return sensitive


def _encounters(rows: pl.DataFrame) -> pl.DataFrame:
    """Picks one row for each item and stretch, preferring explicit to implicit, then positive to negative."""
    user, item, stretch, positive, explicit = (
        rows[name].to_numpy() for name in ("user", "item", "stretch", "positive", "explicit")
    )
    order = sort_order(item, stretch, ~explicit, ~positive)
    first = np.flatnonzero(is_group_start(item[order], stretch[order]))
    chosen = order[first]
    first_time = is_group_start(item[chosen], user[chosen])
    nth = 1 + np.arange(len(chosen)) - group_start(first_time)
    counted = np.minimum(FULL_ENCOUNTERS / nth, 1) ** 2
    columns = {
        "first_time": first_time,
        "sign_change": is_group_start(positive[chosen]) & ~first_time,
        "counted": counted,
        "weight": counted * np.where(explicit[chosen], EXPLICIT_WEIGHT, 1),
    }
    in_time = sort_order(chosen)
    return rows[chosen[in_time]].hstack(pl.DataFrame(columns)[in_time]).with_row_index("position")
