"""The model of interests: each topic has a prior over users' odds ratios, fitted to many users. See docs/model.md."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from personaworlds.transforms.arrays import FloatArray, IntArray
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

LOG_ODDS_RATIOS = np.array([-3, -1.8, -1, -0.45, 0, 0.45, 0.9, 1.4, 2, 3, 4.5])
"""The grid of effects. The gap around 0 keeps "no taste" apart from the smallest taste."""
ABOVE, BELOW = LOG_ODDS_RATIOS > 0, LOG_ODDS_RATIOS < 0
# Before any data, this share of pairs of a user and a topic has an effect, of any size alike.
DEFAULT_EFFECTS = 0.02
DEFAULT_PRIOR = np.where(ABOVE | BELOW, DEFAULT_EFFECTS / (len(LOG_ODDS_RATIOS) - 1), 1 - DEFAULT_EFFECTS)
# The log's pooled prior starts from this many pairs at the default, and a topic's from as many at the pooled prior.
PRIOR_STRENGTH = 10.0
# Each round goes this many times as far as plain EM would, which reaches the same weights sooner.
EM_ROUNDS, EM_STEP = 60, 1.8


class Counts(NamedTuple):
    """Binomial observations: `hits` of `trials`, where a user with no taste would hit with `chance`."""

    hits: FloatArray
    trials: FloatArray
    chance: FloatArray

    def log_likelihood(self) -> FloatArray:
        """Of each effect on the grid, against none. The grid is the last axis."""
        hits, trials, chance = (values[..., None] for values in self)
        return hits * LOG_ODDS_RATIOS - trials * np.log(1 + np.clip(chance, TINY, 1) * np.expm1(LOG_ODDS_RATIOS))


def volume_counts(hits: FloatArray, trials: FloatArray, expected: FloatArray, other_items: FloatArray) -> Counts:
    """The trials are worth less where the chance comes from few `other_items`, as in a log of a handful of users."""
    worth = 1 / (1 + trials / other_items)
    return Counts(hits * worth, trials * worth, expected / np.maximum(trials, TINY))


def response_counts(window: Window) -> Counts:
    return Counts(window.rate * window.trials, window.trials, window.expected_rate)


def fit_prior(topic: IntArray, counts: Counts, n_users: FloatArray, n_topics: int) -> FloatArray:
    """Topics by effects: the mixture weights, by EM. Each observation stands for `n_users` users of its `topic`."""
    log_likelihood = counts.log_likelihood()
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    observation, effect = np.indices(likelihood.shape).reshape(2, -1)
    cells = observation, topic[observation] * len(LOG_ODDS_RATIOS) + effect
    by_weight = sparse.csr_array((likelihood.ravel(), cells), shape=(len(topic), n_topics * len(LOG_ODDS_RATIOS)))
    prior = np.tile(DEFAULT_PRIOR, (n_topics, 1))
    for _ in range(EM_ROUNDS):
        users = prior * (by_weight.T @ (n_users / (by_weight @ prior.ravel()))).reshape(prior.shape)
        prior = prior * (_shrunk(users, _shrunk(users.sum(axis=0), DEFAULT_PRIOR)) / prior).clip(0.25, 4) ** EM_STEP
        prior /= prior.sum(axis=1, keepdims=True)
    return prior


def _shrunk(users: FloatArray, towards: FloatArray) -> FloatArray:
    return (users + PRIOR_STRENGTH * towards) / (users.sum(axis=-1, keepdims=True) + PRIOR_STRENGTH)


class EmpiricalBayes(NamedTuple):
    """A `StanceTest`. Both priors are topics by effects, as logarithms."""

    volume: FloatArray
    response: FloatArray

    def like(self, window: Window) -> FloatArray:
        """The log-odds that the user sees more of the topic than others do, or responds better than usual, or both."""
        others = window.counts.volume.other_items[window.user]
        counts = volume_counts(window.n_new, window.n_all_new, window.expected_new, others)
        more = _log_odds(self.volume[window.topic] + counts.log_likelihood(), ABOVE)
        better = _log_odds(self.response[window.topic] + response_counts(window).log_likelihood(), ABOVE)
        return np.where(window.could_refuse, np.logaddexp(np.logaddexp(more, better), more + better), more)

    def dislike(self, window: Window) -> FloatArray:
        """The log-odds that the user responds worse than usual."""
        return _log_odds(self.response[window.topic] + response_counts(window).log_likelihood(), BELOW)


def _log_odds(log_posterior: FloatArray, side: np.ndarray) -> FloatArray:
    effects = np.ascontiguousarray(np.moveaxis(log_posterior, -1, 0))
    return _log_sum(effects[side]) - _log_sum(effects[~side])


def _log_sum(logs: FloatArray) -> FloatArray:
    """Over the first axis, always in its order. SciPy's `logsumexp` is several times slower."""
    largest = logs.max(axis=0)
    return largest + np.log(reduce(np.add, np.exp(logs - largest)))
