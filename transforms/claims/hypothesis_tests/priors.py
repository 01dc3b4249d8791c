"""Fits the model of interests to a sample of users: each topic's priors of volume and response."""

import numpy as np

from personaworlds.transforms.arrays import FloatArray, IntArray, group_sums
from personaworlds.transforms.claims.hypothesis_tests.empirical_bayes import (
    Counts,
    EmpiricalBayes,
    fit_prior,
    response_counts,
    volume_counts,
)
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.volume import others_share
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# Shorter histories say next to nothing about how users differ.
LEAST_ITEMS = 10
# Bounds the users times topics that are held at once.
MOST_PAIRS = 3_000_000
# Observations are pooled when their logarithms agree to this step, which makes the fit many times quicker.
BIN = 0.2


def fit_priors(counts: UserTopicCounts) -> EmpiricalBayes:
    history, n_topics = counts.history, len(counts.history.shard.population.topics)
    whole = Window(counts, np.arange(len(counts.user)), history.first[counts.user], history.first[counts.user + 1])
    informative = whole.could_refuse
    responses = Counts(*(values[informative] for values in response_counts(whole)))
    return EmpiricalBayes(
        volume=np.log(fit_prior(*_binned(*_volumes(whole)), n_topics)),
        response=np.log(fit_prior(whole.topic[informative], responses, np.ones(informative.sum()), n_topics)),
    )


def _volumes(whole: Window) -> tuple[IntArray, Counts]:
    """Every user's count on every topic. The prior needs those who saw little or none of it, too."""
    counts, periods = whole.counts, whole.history.shard.population.periods
    user_items = counts.volume.user_items
    users = np.flatnonzero(user_items.sum(axis=1) >= LEAST_ITEMS)[: MOST_PAIRS // max(len(periods.by_topic), 1)]
    hits = counts.n_items[users].toarray()
    expected = np.einsum("up,tp->ut", user_items[users], others_share(periods.by_topic, periods.totals))
    listed = np.isin(counts.user, users)
    places = np.searchsorted(users, counts.user[listed]), counts.topic[listed]
    hits[places], expected[places] = whole.n_new[listed], whole.expected_new[listed]
    trials, topic = np.broadcast_arrays(user_items[users].sum(axis=1)[:, None], np.arange(len(periods.by_topic)))
    others = np.repeat(counts.volume.other_items[users], len(periods.by_topic))
    return topic.ravel(), volume_counts(hits.ravel(), trials.ravel(), expected.ravel(), others)


def _binned(topic: IntArray, counts: Counts) -> tuple[IntArray, Counts, FloatArray]:
    """Observations with about the same hits and expectation, as one with their means."""
    hit_bin, expected_bin = (
        np.rint(np.log(values + TINY) / BIN).astype(np.int64) % 1024
        for values in (counts.hits, counts.trials * counts.chance)
    )
    keys, group = np.unique((topic * 1024 + hit_bin) * 1024 + expected_bin, return_inverse=True)
    n_users = np.bincount(group).astype(np.float64)
    hits, trials, expected = (
        group_sums(group, values, len(keys)) / n_users
        for values in (counts.hits, counts.trials, counts.trials * counts.chance)
    )
    return keys // 1024**2, Counts(hits, trials, expected / trials), n_users
