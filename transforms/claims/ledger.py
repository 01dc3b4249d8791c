"""What each user did with each topic, summed so that any window of the history can be tested at once.

A *pair* is a user and a topic. A *visit* is a stretch in which the user met the topic.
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
from personaworlds.transforms.claims.history import History

# A stretch's mood is read from its other rows plus this many at the user's usual rate. It suits moods whose
# spread is about one in log-odds, and `_herding` makes up for stronger ones.
MOOD_PRIOR = 3.0
# Likewise the usual rate starts from this many rows at the population's.
USUAL_PRIOR = 2.0
# However long a binge, a stretch counts as coming back to a topic at most this often.
MOST_RETURNS = 3
# The variance at which a user's estimate of herding is half believed.
HERDING_PRIOR = 5.0


@dataclass(frozen=True)
class Responses:
    """How each visit was taken, beside the other rows of its stretch."""

    weight: PrefixSums
    positive_weight: PrefixSums
    expected_by_mood: PrefixSums
    """With `left_to_usual` times the usual rate, the positive weight expected of a topic like any other."""
    left_to_usual: PrefixSums
    variance: PrefixSums
    company: PrefixSums
    """The weight of the rows that it was compared with."""
    lean: FloatArray
    """Its positive weight beyond what was expected at the time."""


@dataclass(frozen=True)
class Ledger:
    history: History
    user: IntArray
    """Each pair's user. Pairs are in order of user and topic."""
    topic: IntArray
    first: IntArray
    """Each pair's first visit, and then the number of visits."""
    met: pl.DataFrame
    """The encounters on each pair, in order, with `topic_id` and `opens_run`."""
    stretch: IntArray
    """Each visit's stretch."""
    keys: IntArray
    n_rows: PrefixSums
    n_encounters: PrefixSums
    n_counted: PrefixSums
    n_runs: PrefixSums
    n_returns: PrefixSums
    """Runs, counting at most `MOST_RETURNS` in a visit."""
    n_fresh: PrefixSums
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
    history: History, user: IntArray, stop: IntArray, weight: FloatArray, positive_weight: FloatArray
) -> FloatArray:
    """The user's rate of positives so far, leaving out a topic's own weights."""
    population, first = history.shard.population, history.first[user]
    prior = USUAL_PRIOR * population.n_positive / max(population.n_events, 1)
    return (history.positive_weight(first, stop) - positive_weight + prior) / (
        history.weight(first, stop) - weight + USUAL_PRIOR
    )


def open_ledger(history: History) -> Ledger:
    met = _met(history)
    user, topic, stretch, opens_run = (met[name].to_numpy() for name in ("user", "topic_id", "stretch", "opens_run"))
    opens_pair, opens_visit = is_group_start(user, topic), is_group_start(user, topic, stretch)
    visit, at, first_visit = np.cumsum(opens_visit) - 1, stretch[opens_visit], opens_pair[opens_visit]
    start, n_stretches = group_start(first_visit), len(history.user)

    def per_visit(values: pl.Series) -> FloatArray:
        return group_sums(visit, values.to_numpy(), len(at))

    runs, weight = per_visit(met["opens_run"]), met["weight"]
    return Ledger(
        history=history,
        user=user[opens_pair],
        topic=topic[opens_pair],
        first=np.append(np.flatnonzero(first_visit), len(at)),
        met=met,
        stretch=at,
        keys=(np.cumsum(first_visit) - 1) * (n_stretches + 1) + at,
        n_rows=PrefixSums(per_visit(met["n_rows"])),
        n_encounters=PrefixSums(np.bincount(visit, minlength=len(at))),
        n_counted=PrefixSums(per_visit(met["counted"])),
        n_runs=PrefixSums(runs),
        n_returns=PrefixSums(np.minimum(runs, MOST_RETURNS)),
        n_fresh=PrefixSums(per_visit(met["fresh"])),
        n_positive=PrefixSums(per_visit(met["positive"])),
        responses=_responses(history, at, start, *map(per_visit, (weight, weight * met["positive"], weight**2))),
        n_topical=PrefixSums(np.bincount(stretch, minlength=n_stretches)),
        n_topical_runs=PrefixSums(np.bincount(stretch, opens_run, n_stretches)),
        excess_returns=PrefixSums(np.bincount(at, _excess_returns(history, at, start, runs), n_stretches)),
    )


def _met(history: History) -> pl.DataFrame:
    met = history.encounters.drop("ts", "explicit", "citable", "second_thought").join(history.item_topics, on="item")
    pair = met["user"].to_numpy() * len(history.shard.population.topics) + met["topic_id"].to_numpy()
    order = np.argsort(pair * len(history.encounters) + met["place"].to_numpy())
    met, pair = met[order], pair[order]
    stretch, place = met["stretch"].to_numpy(), met["place"].to_numpy().astype(np.int64)
    opens_session = is_group_start(stretch) & history.opens_session[stretch]
    return met.with_columns(opens_run=is_group_start(pair) | opens_session | (np.diff(place, prepend=0) != 1))


def _responses(
    history: History,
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
    company = history.weight(stretch, stretch + 1) - weight + MOOD_PRIOR
    by_mood = (history.positive_weight(stretch, stretch + 1) - positive_weight) / company
    chance = by_mood + usual * MOOD_PRIOR / company
    lean, spread = positive_weight - weight * chance, chance * (1 - chance)
    # Two rows of one visit err together by as much as its mood was misjudged, and by any herding.
    crossed = spread * (weight**2 - squared_weight)
    variance = spread * squared_weight + crossed / (company + 1)
    variance += crossed * _herding(history, stretch, start, weight, lean, variance, crossed)
    return Responses(
        weight=PrefixSums(weight),
        positive_weight=PrefixSums(positive_weight),
        expected_by_mood=PrefixSums(weight * by_mood),
        left_to_usual=PrefixSums(weight * MOOD_PRIOR / company),
        variance=PrefixSums(variance),
        company=PrefixSums(company),
        lean=lean,
    )


def _excess_returns(history: History, stretch: IntArray, start: IntArray, runs: FloatArray) -> FloatArray:
    earlier_rows = history.n_rows(history.first[history.user[stretch]], stretch)
    pace = PrefixSums(runs)(start, np.arange(len(start))) / np.maximum(earlier_rows, 1)
    expected_others = np.minimum(pace * (history.n_rows(stretch, stretch + 1) - 1), MOST_RETURNS - 1)
    returns = np.minimum(runs, MOST_RETURNS)
    return returns * (returns - 1 - expected_others)


def _herding(
    history: History,
    stretch: IntArray,
    start: IntArray,
    weight: FloatArray,
    lean: FloatArray,
    variance: FloatArray,
    crossed: FloatArray,
) -> FloatArray:
    """How far the user has so far given one verdict to a whole visit, beyond mood and taste: from 0 to 1."""
    earlier = np.arange(len(start))
    taste = PrefixSums(lean)(start, earlier) / (PrefixSums(weight)(start, earlier) + 1)
    excess = np.where(crossed > 0, lean**2 - variance - lean * (weight - 1) * taste, 0)
    first, n = history.first[history.user[stretch]], len(history.user)
    seen = PrefixSums(np.bincount(stretch, excess, n))(first, stretch + 1)
    possible = PrefixSums(np.bincount(stretch, crossed, n))(first, stretch + 1)
    return np.clip(seen / (possible + HERDING_PRIOR), 0, 1)
