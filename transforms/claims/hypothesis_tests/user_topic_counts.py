"""Counts of what each user did with each topic, as prefix sums, so that any window of a history can be tested.

A *pair* is a user and a topic. A *visit* is a stretch in which the user saw the topic.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import (
    FloatArray,
    IntArray,
    PrefixSums,
    group_cumsum,
    group_start,
    group_sums,
    is_group_start,
)
from personaworlds.transforms.claims.history import HistoryIndex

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
    n_rows: PrefixSums
    n_encounters: PrefixSums
    n_counted: PrefixSums
    n_runs: PrefixSums
    n_returns: PrefixSums
    """Runs, counting at most `MOST_RETURNS` in a visit."""
    n_first_time: PrefixSums
    n_positive: PrefixSums
    responses: Responses
    n_topical: PrefixSums
    """Over stretches rather than visits: the encounters on all topics."""
    n_topical_runs: PrefixSums
    excess_returns: PrefixSums
    """Over stretches too: pairs of returns within a visit, beyond what the topic's earlier pace explains."""

    def visit_at(self, pair: IntArray, stretch: IntArray) -> IntArray:
        """The pair's first visit in or after that stretch."""
        return np.searchsorted(self.keys, pair * (len(self.history.user) + 1) + stretch)


def usual_rate(
    history: HistoryIndex, user: IntArray, stop: IntArray, weight: FloatArray, positive_weight: FloatArray
) -> FloatArray:
    """The user's rate of positives so far, leaving out a topic's own weights."""
    population, first = history.shard.population, history.first[user]
    prior = USUAL_PRIOR * population.n_positive / max(population.n_events, 1)
    return (history.positive_weight(first, stop) - positive_weight + prior) / (
        history.weight(first, stop) - weight + USUAL_PRIOR
    )


def count_user_topics(history: HistoryIndex) -> UserTopicCounts:
    encounters = _topic_encounters(history)
    user, topic, stretch, starts_run = (
        encounters[name].to_numpy() for name in ("user", "topic_id", "stretch", "starts_run")
    )
    opens_pair, opens_visit = is_group_start(user, topic), is_group_start(user, topic, stretch)
    visit, at, first_visit = np.cumsum(opens_visit) - 1, stretch[opens_visit], opens_pair[opens_visit]
    start, n_stretches = group_start(first_visit), len(history.user)

    def per_visit(values: pl.Series) -> FloatArray:
        return group_sums(visit, values.to_numpy(), len(at))

    runs, weight = per_visit(encounters["starts_run"]), encounters["weight"]
    return UserTopicCounts(
        history=history,
        user=user[opens_pair],
        topic=topic[opens_pair],
        first=np.append(np.flatnonzero(first_visit), len(at)),
        encounters=encounters,
        stretch=at,
        keys=(np.cumsum(first_visit) - 1) * (n_stretches + 1) + at,
        n_rows=PrefixSums(per_visit(encounters["n_rows"])),
        n_encounters=PrefixSums(np.bincount(visit, minlength=len(at))),
        n_counted=PrefixSums(per_visit(encounters["counted"])),
        n_runs=PrefixSums(runs),
        n_returns=PrefixSums(np.minimum(runs, MOST_RETURNS)),
        n_first_time=PrefixSums(per_visit(encounters["first_time"])),
        n_positive=PrefixSums(per_visit(encounters["positive"])),
        responses=_responses(history, at, start, *map(per_visit, (weight, weight * encounters["positive"], weight**2))),
        n_topical=PrefixSums(np.bincount(stretch, minlength=n_stretches)),
        n_topical_runs=PrefixSums(np.bincount(stretch, starts_run, n_stretches)),
        excess_returns=PrefixSums(np.bincount(at, _excess_returns(history, at, start, runs), n_stretches)),
    )


def _topic_encounters(history: HistoryIndex) -> pl.DataFrame:
    encounters = history.encounters.drop("ts", "explicit", "citable", "sign_change").join(
        history.item_topics, on="item"
    )
    pair = encounters["user"].to_numpy() * len(history.shard.population.topics) + encounters["topic_id"].to_numpy()
    order = np.argsort(pair * len(history.encounters) + encounters["position"].to_numpy())
    encounters, pair = encounters[order], pair[order]
    stretch, position = encounters["stretch"].to_numpy(), encounters["position"].to_numpy().astype(np.int64)
    starts_session = is_group_start(stretch) & history.starts_session[stretch]
    return encounters.with_columns(
        starts_run=is_group_start(pair) | starts_session | (np.diff(position, prepend=0) != 1)
    )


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


def _excess_returns(history: HistoryIndex, stretch: IntArray, start: IntArray, runs: FloatArray) -> FloatArray:
    earlier_rows = history.n_rows(history.first[history.user[stretch]], stretch)
    pace = PrefixSums(runs)(start, np.arange(len(start))) / np.maximum(earlier_rows, 1)
    expected_others = np.minimum(pace * (history.n_rows(stretch, stretch + 1) - 1), MOST_RETURNS - 1)
    returns = np.minimum(runs, MOST_RETURNS)
    return returns * (returns - 1 - expected_others)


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
