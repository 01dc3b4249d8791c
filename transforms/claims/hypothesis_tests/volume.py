"""The volume test: did a user see a topic more often than its share of the other users' rows predicts?"""

from math import factorial

import numpy as np

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.claims.history import HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY, two_sample_z
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import MOST_RETURNS
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# With this many sessions, volume is counted in returns, which a binge cannot inflate. With fewer there is nothing to
# count but runs.
MANY_SESSIONS = 12
# What one session holds is partly what that day's screen offered, so runs must beat the population's share by this.
SESSION_MARGIN = 1.3
# Binges have a heavier tail than their variance suggests, so it counts this many times.
BINGE_CAUTION = 1.5
# A user alone is compared with their own median topic, times this margin for how much topics differ in popularity,
# as if that rested on so many rows.
LONE_MARGIN, LONE_CONFIDENCE = 3.0, 100.0


def has_many_sessions(history: HistoryIndex, user: IntArray, stop: IntArray) -> BoolArray:
    return history.effective_sessions(user, stop) >= MANY_SESSIONS


class Volume:
    def __init__(self, window: Window) -> None:
        self.window, self.counts, self.history = window, window.counts, window.history
        self.n_rows = np.maximum(self.history.n_rows(window.start, window.stop), 1)
        self.share, self.others = self._population()
        self.lift = window.n_rows / (self.share * self.n_rows)

    def binomial_z(self, by_returns: BoolArray | bool) -> FloatArray:
        """A z-score of the returns to the topic, or else of its runs."""
        window, prefix = self.window, self.window.stretches_so_far
        share = self.share / self._replays()
        opening = share * (self.counts.n_topical_runs(*prefix) + 1) / (self.counts.n_topical(*prefix) + 1)
        if np.all(by_returns):
            count, trials, chance = self._returns(opening)
        elif not np.any(by_returns):
            count, trials, chance = self._runs(share, opening)
        else:
            count, trials, chance = np.where(by_returns, self._returns(opening), self._runs(share, opening))
        count = count * window.novelty
        # The others' rows come in clumps too.
        return two_sample_z(count, trials, chance, self.others * np.maximum(count, 1) / np.maximum(window.n_rows, 1))

    def _population(self) -> tuple[FloatArray, FloatArray]:
        """The topic's share of the others' rows, and how many rows that rests on."""
        window, population = self.window, self.history.shard.population
        totals, is_lone_user = population.topics["n_events"].to_numpy(), self.history.is_lone_user(window.user)
        others = np.maximum(totals[self.counts.topic[window.pair]] - self.counts.n_rows(*window.visits_so_far), 0) + 0.5
        share = others / np.maximum(population.n_events - self.history.n_rows(*window.stretches_so_far), 1)
        if is_lone_user.any():
            share = np.where(is_lone_user, LONE_MARGIN * np.median(totals) / population.n_events, share)
            others = np.where(is_lone_user, LONE_CONFIDENCE, others)
        return np.clip(share, TINY, 1), others

    def _replays(self) -> FloatArray:
        """The rows that one item takes. Replays are forgiven only as far as the user replays everything."""
        window, prefix = self.window, self.window.stretches_so_far
        habitual = self.history.n_rows(*prefix) / np.maximum(self.history.n_first_time(*prefix), 1)
        return np.clip(window.n_rows / np.maximum(window.n_items, 1), 1, np.maximum(habitual, 1))

    def _returns(self, opening: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Count, trials and chance, where `opening` is the chance that a row opens a run on the topic."""
        window, prefix = self.window, self.window.stretches_so_far
        size = np.maximum(self.history.n_rows_squared(window.start, window.stop) / self.n_rows, 1)
        slots = np.clip(MOST_RETURNS * (window.stop - window.start), 1, self.n_rows)
        chance = np.minimum(self.n_rows / size * _capped_mean(opening * size) / slots, 1)
        excess = np.maximum(self.counts.excess_returns(*prefix), 0) / (self.counts.n_topical_runs(*prefix) + 1)
        bingeing = 1 + BINGE_CAUTION * excess
        return self.counts.n_returns(*window.visits) / bingeing, slots / bingeing, chance

    def _runs(self, share: FloatArray, opening: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """A small cohort cannot afford the caution, which is part of its weaker basis: each encounter counts."""
        if self.history.small_population:
            return self.window.n_encounters, self.n_rows, share
        return self.counts.n_runs(*self.window.visits), self.n_rows, SESSION_MARGIN * opening


def _capped_mean(mean: FloatArray) -> FloatArray:
    """Of a Poisson count that stops at `MOST_RETURNS`."""
    return MOST_RETURNS - np.exp(-mean) * sum((MOST_RETURNS - k) * mean**k / factorial(k) for k in range(MOST_RETURNS))
