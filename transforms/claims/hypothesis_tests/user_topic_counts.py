"""Counts of what each user did with each topic, as prefix sums, so that any window of a history can be tested.

A *pair* is a user and a topic on which they saw enough items for a claim.
A *visit* is a stretch in which the user saw the topic.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.arrays import (
    FloatArray,
    IntArray,
    PrefixSums,
    expand_ranges,
    group_cumsum,
    group_start,
    group_sums,
    is_group_start,
)
from personaworlds.transforms.claims.history import HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.volume import Volume
from personaworlds.transforms.frames import matching_rows

# A stretch's baseline is read from its other rows plus this many at the user's usual rate. It suits baselines whose
# spread is about one in log-odds, and `_overdispersion` makes up for stronger ones.
SESSION_BASELINE_PRIOR = 3.0
# Likewise the usual rate starts from this many rows at the population's.
USUAL_PRIOR = 2.0
# However long a binge, a stretch counts as coming back to a topic at most this often.
MOST_RETURNS = 3
# The variance at which a user's estimate of overdispersion is half believed.
OVERDISPERSION_PRIOR = 5.0


@dataclass(frozen=True)
class Responses:
    """How each visit was taken, beside the other rows of its stretch."""

    weight: PrefixSums
    positive_weight: PrefixSums
    expected_by_baseline: PrefixSums
    """With `left_to_usual` times the usual rate, the positive weight expected of a topic like any other."""
    left_to_usual: PrefixSums
    variance: PrefixSums
    comparison_weight: PrefixSums
    """The weight of the rows that it was compared with."""
    residual: FloatArray
    """Its positive weight beyond what was expected at the time."""


@dataclass(frozen=True)
class UserTopicCounts:
    history: HistoryIndex
    user: IntArray
    """Each pair's user. Pairs are in order of user and topic."""
    topic: IntArray
    first: IntArray
    """Each pair's first visit, and then the number of visits."""
    encounters: pl.DataFrame
    """The encounters on each pair, in order, with `topic_id` and `starts_run`."""
    stretch: IntArray
    """Each visit's stretch."""
    keys: IntArray
    n_items: sparse.csr_array
    """Users by topics: distinct items, also where they are too few to make a pair."""
    volume: Volume
    n_encounters: PrefixSums
    n_counted: PrefixSums
    n_returns: PrefixSums
    """Runs, counting at most `MOST_RETURNS` in a visit."""
    n_sessions: PrefixSums
    n_first_time: PrefixSums
    n_positive: PrefixSums
    responses: Responses

    def visit_at(self, pair: IntArray, stretch: IntArray) -> IntArray:
        """The pair's first visit in or after that stretch."""
        return np.searchsorted(self.keys, pair * (len(self.history.user) + 1) + stretch)

    def encounters_on(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Those of `encounters` that are on these distinct pairs of `user` and `topic_id`."""
        own = pl.DataFrame({"user": self.user, "topic_id": self.topic}).with_row_index("pair")
        pair = own.join(pairs, on=["user", "topic_id"], how="semi")["pair"].sort().to_numpy()
        starts, stops = (self.n_encounters(0, self.first[each]).astype(np.int64) for each in (pair, pair + 1))
        return self.encounters[expand_ranges(starts, stops)[1]]


def usual_rate(
    history: HistoryIndex, user: IntArray, stop: IntArray, weight: FloatArray, positive_weight: FloatArray
) -> FloatArray:
    """The user's rate of positives so far, leaving out a topic's own weights."""
    population, first = history.shard.population, history.first[user]
    prior = USUAL_PRIOR * population.n_positive / max(population.n_events, 1)
    return (history.positive_weight(first, stop) - positive_weight + prior) / (
        history.weight(first, stop) - weight + USUAL_PRIOR
    )


def count_user_topics(history: HistoryIndex, min_items: int) -> UserTopicCounts:
    encounters, n_items = _topic_encounters(history, min_items)
    user, topic, stretch = (encounters[name].to_numpy() for name in ("user", "topic_id", "stretch"))
    opens_pair, opens_visit = is_group_start(user, topic), is_group_start(user, topic, stretch)
    visit, at, first_visit = np.cumsum(opens_visit) - 1, stretch[opens_visit], opens_pair[opens_visit]
    start, n_stretches = group_start(first_visit), len(history.user)

    def per_visit(values: pl.Series) -> FloatArray:
        return group_sums(visit, values.to_numpy(), len(at))

    runs, new, weight = per_visit(encounters["starts_run"]), per_visit(encounters["first_time"]), encounters["weight"]
    pair = np.cumsum(first_visit) - 1
    return UserTopicCounts(
        history=history,
        user=user[opens_pair],
        topic=topic[opens_pair],
        first=np.append(np.flatnonzero(first_visit), len(at)),
        encounters=encounters,
        stretch=at,
        keys=pair * (n_stretches + 1) + at,
        n_items=n_items,
        volume=Volume(history, user[opens_pair], topic[opens_pair], pair, at, new),
        n_encounters=PrefixSums(np.bincount(visit, minlength=len(at))),
        n_counted=PrefixSums(per_visit(encounters["counted"])),
        n_returns=PrefixSums(np.minimum(runs, MOST_RETURNS)),
        n_sessions=PrefixSums(is_group_start(pair, np.cumsum(history.starts_session)[at])),
        n_first_time=PrefixSums(new),
        n_positive=PrefixSums(per_visit(encounters["positive"])),
        responses=_responses(history, at, start, *map(per_visit, (weight, weight * encounters["positive"], weight**2))),
    )


def _topic_encounters(history: HistoryIndex, min_items: int) -> tuple[pl.DataFrame, sparse.csr_array]:
    """The encounters on each pair, in order, and the distinct items of every user on every topic."""
    n_users, n_topics = len(history.user_keys), len(history.shard.population.topics)
    position, place = matching_rows(history.item_topics["item"], history.encounters["item"])
    user, topic = history.encounters["user"].to_numpy()[position], history.item_topics["topic_id"].to_numpy()[place]
    keys = np.sort((user * n_topics + topic) * len(history.encounters) + position)
    pair, position = np.divmod(keys, max(len(history.encounters), 1))
    opens_pair = is_group_start(pair)
    group = np.cumsum(opens_pair) - 1
    distinct = np.bincount(group, history.encounters["first_time"].to_numpy()[position])
    n_items = sparse.csr_array((distinct, np.divmod(pair[opens_pair], max(n_topics, 1))), shape=(n_users, n_topics))
    kept = np.flatnonzero((distinct >= min_items)[group])
    pair, position = pair[kept], position[kept]
    columns = ("obs", "user", "stretch", "positive", "first_time", "counted", "weight")
    encounters = history.encounters.select(columns)[position].with_columns(topic_id=pair % max(n_topics, 1))
    stretch = encounters["stretch"].to_numpy()
    starts_session = is_group_start(stretch) & history.starts_session[stretch]
    starts_run = is_group_start(pair) | starts_session | (np.diff(position, prepend=0) != 1)
    return encounters.with_columns(starts_run=starts_run), n_items


def _responses(
    history: HistoryIndex,
    stretch: IntArray,
    start: IntArray,
    weight: FloatArray,
    positive_weight: FloatArray,
    squared_weight: FloatArray,
) -> Responses:
    """From arrays over visits, where `start` is the first visit of each one's pair."""
    usual = usual_rate(
        history, history.user[stretch], stretch + 1, group_cumsum(weight, start), group_cumsum(positive_weight, start)
    )
    comparison_weight = history.weight(stretch, stretch + 1) - weight + SESSION_BASELINE_PRIOR
    session_baseline = (history.positive_weight(stretch, stretch + 1) - positive_weight) / comparison_weight
    chance = session_baseline + usual * SESSION_BASELINE_PRIOR / comparison_weight
    residual, spread = positive_weight - weight * chance, chance * (1 - chance)
    # Two rows of one visit err together by as much as its baseline was misjudged, and by any overdispersion.
    crossed = spread * (weight**2 - squared_weight)
    variance = spread * squared_weight + crossed / (comparison_weight + 1)
    variance += crossed * _overdispersion(history, stretch, start, weight, residual, variance, crossed)
    return Responses(
        weight=PrefixSums(weight),
        positive_weight=PrefixSums(positive_weight),
        expected_by_baseline=PrefixSums(weight * session_baseline),
        left_to_usual=PrefixSums(weight * SESSION_BASELINE_PRIOR / comparison_weight),
        variance=PrefixSums(variance),
        comparison_weight=PrefixSums(comparison_weight),
        residual=residual,
    )


def _overdispersion(
    history: HistoryIndex,
    stretch: IntArray,
    start: IntArray,
    weight: FloatArray,
    residual: FloatArray,
    variance: FloatArray,
    crossed: FloatArray,
) -> FloatArray:
    """How far the user has so far given one verdict to a whole visit, beyond baseline and topic: from 0 to 1."""
    earlier = np.arange(len(start))
    taste = PrefixSums(residual)(start, earlier) / (PrefixSums(weight)(start, earlier) + 1)
    excess = np.where(crossed > 0, residual**2 - variance - residual * (weight - 1) * taste, 0)
    first, n = history.first[history.user[stretch]], len(history.user)
    seen = PrefixSums(np.bincount(stretch, excess, n))(first, stretch + 1)
    possible = PrefixSums(np.bincount(stretch, crossed, n))(first, stretch + 1)
    return np.clip(seen / (possible + OVERDISPERSION_PRIOR), 0, 1)
