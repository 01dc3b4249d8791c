"""What each user did with each topic, summed so that any window of the history can be tested at once.

A *pair* is a user and a topic. A *visit* is a stretch in which the user met the topic.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.transforms.claims.arrays import Numbers, Reals, Running, group_start, opens, so_far, sums_by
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

    weight: Running
    positive_weight: Running
    expected_by_mood: Running
    """With `left_to_usual` times the usual rate, the positive weight expected of a topic like any other."""
    left_to_usual: Running
    variance: Running
    company: Running
    """The weight of the rows that it was compared with."""
    lean: Reals
    """Its positive weight beyond what was expected at the time."""


@dataclass(frozen=True)
class Ledger:
    history: History
    user: Numbers
    """Each pair's user. Pairs are in order of user and topic."""
    topic: Numbers
    first: Numbers
    """Each pair's first visit, and then the number of visits."""
    met: pl.DataFrame
    """The encounters on each pair, in order, with `topic_id` and `opens_run`."""
    stretch: Numbers
    """Each visit's stretch."""
    keys: Numbers
    n_rows: Running
    n_encounters: Running
    n_counted: Running
    n_runs: Running
    n_returns: Running
    """Runs, counting at most `MOST_RETURNS` in a visit."""
    n_fresh: Running
    n_positive: Running
    responses: Responses
    n_topical: Running
    """Over stretches rather than visits: the encounters on all topics."""
    n_topical_runs: Running
    excess_returns: Running
    """Over stretches too: pairs of returns within a visit, beyond what the topic's earlier pace explains."""

    def visit_at(self, pair: Numbers, stretch: Numbers) -> Numbers:
        """The pair's first visit in or after that stretch."""
        return np.searchsorted(self.keys, pair * (len(self.history.user) + 1) + stretch)


def usual_rate(history: History, user: Numbers, stop: Numbers, weight: Reals, positive_weight: Reals) -> Reals:
    """The user's rate of positives so far, leaving out a topic's own weights."""
    population, first = history.shard.population, history.first[user]
    prior = USUAL_PRIOR * population.n_positive / max(population.n_events, 1)
    return (history.positive_weight(first, stop) - positive_weight + prior) / (
        history.weight(first, stop) - weight + USUAL_PRIOR
    )


def open_ledger(history: History) -> Ledger:
    met = _met(history)
    user, topic, stretch, opens_run = (met[name].to_numpy() for name in ("user", "topic_id", "stretch", "opens_run"))
    opens_pair, opens_visit = opens(user, topic), opens(user, topic, stretch)
    visit, at, first_visit = np.cumsum(opens_visit) - 1, stretch[opens_visit], opens_pair[opens_visit]
    start, n_stretches = group_start(first_visit), len(history.user)

    def per_visit(values: pl.Series) -> Reals:
        return sums_by(visit, values.to_numpy(), len(at))

    runs, weight = per_visit(met["opens_run"]), met["weight"]
    return Ledger(
        history=history,
        user=user[opens_pair],
        topic=topic[opens_pair],
        first=np.append(np.flatnonzero(first_visit), len(at)),
        met=met,
        stretch=at,
        keys=(np.cumsum(first_visit) - 1) * (n_stretches + 1) + at,
        n_rows=Running(per_visit(met["n_rows"])),
        n_encounters=Running(np.bincount(visit, minlength=len(at))),
        n_counted=Running(per_visit(met["counted"])),
        n_runs=Running(runs),
        n_returns=Running(np.minimum(runs, MOST_RETURNS)),
        n_fresh=Running(per_visit(met["fresh"])),
        n_positive=Running(per_visit(met["positive"])),
        responses=_responses(history, at, start, *map(per_visit, (weight, weight * met["positive"], weight**2))),
        n_topical=Running(np.bincount(stretch, minlength=n_stretches)),
        n_topical_runs=Running(np.bincount(stretch, opens_run, n_stretches)),
        excess_returns=Running(np.bincount(at, _excess_returns(history, at, start, runs), n_stretches)),
    )


def _met(history: History) -> pl.DataFrame:
    met = history.encounters.drop("ts", "explicit", "citable", "second_thought").join(history.item_topics, on="item")
    pair = met["user"].to_numpy() * len(history.shard.population.topics) + met["topic_id"].to_numpy()
    order = np.argsort(pair * len(history.encounters) + met["place"].to_numpy())
    met, pair = met[order], pair[order]
    stretch, place = met["stretch"].to_numpy(), met["place"].to_numpy().astype(np.int64)
    opens_session = opens(stretch) & history.opens_session[stretch]
    return met.with_columns(opens_run=opens(pair) | opens_session | (np.diff(place, prepend=0) != 1))


def _responses(
    history: History, stretch: Numbers, start: Numbers, weight: Reals, positive_weight: Reals, squared_weight: Reals
) -> Responses:
    """From arrays over visits, where `start` is the first visit of each one's pair."""
    usual = usual_rate(
        history, history.user[stretch], stretch + 1, so_far(weight, start), so_far(positive_weight, start)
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
        weight=Running(weight),
        positive_weight=Running(positive_weight),
        expected_by_mood=Running(weight * by_mood),
        left_to_usual=Running(weight * MOOD_PRIOR / company),
        variance=Running(variance),
        company=Running(company),
        lean=lean,
    )


def _excess_returns(history: History, stretch: Numbers, start: Numbers, runs: Reals) -> Reals:
    earlier_rows = history.n_rows(history.first[history.user[stretch]], stretch)
    pace = Running(runs)(start, np.arange(len(start))) / np.maximum(earlier_rows, 1)
    expected_others = np.minimum(pace * (history.n_rows(stretch, stretch + 1) - 1), MOST_RETURNS - 1)
    returns = np.minimum(runs, MOST_RETURNS)
    return returns * (returns - 1 - expected_others)


def _herding(
    history: History, stretch: Numbers, start: Numbers, weight: Reals, lean: Reals, variance: Reals, crossed: Reals
) -> Reals:
    """How far the user has so far given one verdict to a whole visit, beyond mood and taste: from 0 to 1."""
    earlier = np.arange(len(start))
    taste = Running(lean)(start, earlier) / (Running(weight)(start, earlier) + 1)
    excess = np.where(crossed > 0, lean**2 - variance - lean * (weight - 1) * taste, 0)
    first, n = history.first[history.user[stretch]], len(history.user)
    seen = Running(np.bincount(stretch, excess, n))(first, stretch + 1)
    possible = Running(np.bincount(stretch, crossed, n))(first, stretch + 1)
    return np.clip(seen / (possible + HERDING_PRIOR), 0, 1)
