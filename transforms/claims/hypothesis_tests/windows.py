"""The response test: a user's rate of positives on a topic within a window, using nothing after its end."""

from functools import cached_property

import numpy as np
from scipy.special import logit

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY, two_sample_z
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts, usual_rate

# A shortfall of this much of one response is rounding, as where a log has no negatives.
NO_SHORTFALL = 0.1


class Window:
    """Arrays of one shape: pairs, each over the stretches from `start` up to `stop`."""

    def __init__(self, counts: UserTopicCounts, pair: IntArray, start: IntArray, stop: IntArray) -> None:
        self.counts, self.history, self.taken = counts, counts.history, counts.responses
        self.pair, self.start, self.stop = pair, start, stop
        self.user = counts.user[pair]
        self.visits = counts.visit_at(pair, start), counts.visit_at(pair, stop)
        self.visits_so_far = counts.first[pair], self.visits[1]
        self.stretches_so_far = self.history.first[self.user], stop
        self.n_rows = counts.n_rows(*self.visits)
        self.n_encounters = counts.n_encounters(*self.visits)
        self.n_counted = counts.n_counted(*self.visits)
        self.n_positive = counts.n_positive(*self.visits)
        self.weight = np.maximum(self.taken.weight(*self.visits), TINY)
        self.rate = self.taken.positive_weight(*self.visits) / self.weight

    @cached_property
    def n_items(self) -> FloatArray:
        """The number of different items that the encounters are worth: replaying one video proves nothing."""
        distinct = np.minimum(self.n_counted, self.counts.n_first_time(*self.visits_so_far))
        return distinct + (self.n_counted - distinct) * self.history.repeat_independence[self.stop - 1]

    @cached_property
    def novelty(self) -> FloatArray:
        return self.n_items / np.maximum(self.n_encounters, 1)

    @cached_property
    def expected_rate(self) -> FloatArray:
        """Of positives, had the topic been like whatever else the user met at the time."""
        own = self.taken.weight(*self.visits_so_far), self.taken.positive_weight(*self.visits_so_far)
        usual = usual_rate(self.history, self.user, self.stop, *own)
        return (
            self.taken.expected_by_baseline(*self.visits) + usual * self.taken.left_to_usual(*self.visits)
        ) / self.weight

    @cached_property
    def trials(self) -> FloatArray:
        """The number of independent responses that the window's are worth."""
        spread = self.expected_rate * (1 - self.expected_rate)
        independent = self.weight**2 * spread / np.maximum(self.taken.variance(*self.visits), TINY)
        return np.minimum(independent, self.weight) * self.n_items / np.maximum(self.n_counted, TINY)

    @cached_property
    def response(self) -> FloatArray:
        """A z-score, above zero for a better response than usual."""
        others = self.history.weight(*self.stretches_so_far) - self.taken.weight(*self.visits_so_far)
        compared = np.minimum(others, self.taken.comparison_weight(*self.visits)) * self.trials / self.weight
        chance = np.clip(self.expected_rate, TINY, 1)
        return two_sample_z(self.rate * self.trials, self.trials, chance, chance * (compared + 1))

    @cached_property
    def log_odds(self) -> FloatArray:
        return logit(np.clip(self.rate, TINY, 1 - TINY)) - logit(np.clip(self.expected_rate, TINY, 1 - TINY))

    @cached_property
    def no_worse(self) -> BoolArray:
        return (self.expected_rate - self.rate) * self.weight < NO_SHORTFALL
