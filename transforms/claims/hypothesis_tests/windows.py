"""What a user saw of a topic within a window, and how they responded, using nothing after its end."""

from copy import copy
from functools import cache, cached_property

import numpy as np
from scipy.special import logit

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY, binomial_z
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts, usual_rate

# A response is no worse than usual while its z-score is above this.
NO_WORSE_Z = -1.0


class Window:
    """Arrays that broadcast to one `shape`: pairs, each over the stretches from `start` up to `stop`."""

    def __init__(self, counts: UserTopicCounts, pair: IntArray, start: IntArray, stop: IntArray) -> None:
        self.counts, self.history, self.taken = counts, counts.history, counts.responses
        self.pair, self.start, self.stop = pair, start, stop
        self.shape = np.broadcast_shapes(pair.shape, start.shape, stop.shape)
        self.user, self.topic = counts.user[pair], counts.topic[pair]
        self.visits = counts.visit_at(pair, start), counts.visit_at(pair, stop)
        self.visits_so_far = counts.first[pair], self.visits[1]
        self.stretches_so_far = self.history.first[self.user], stop
        self.n_new = counts.volume.observed(*self.visits)
        self.n_encounters = counts.n_encounters(*self.visits)
        self.n_counted = counts.n_counted(*self.visits)
        self.n_positive = counts.n_positive(*self.visits)
        self.weight = np.maximum(self.taken.weight(*self.visits), TINY)
        self.rate = self.taken.positive_weight(*self.visits) / self.weight

    def __getitem__(self, at: BoolArray | tuple[IntArray, IntArray]) -> "Window":
        """Some of the windows, with what has been worked out for them."""
        places = np.nonzero(at) if isinstance(at, np.ndarray) else at
        part = copy(self)
        part.shape = places[0].shape

        @cache
        def flat(shape: tuple[int, ...]) -> IntArray:
            return np.ravel_multi_index(places, shape, mode="clip")

        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(part, name, value.take(flat(value.shape)))
            elif isinstance(value, tuple) and name != "shape":
                setattr(part, name, tuple(each.take(flat(each.shape)) for each in value))
        return part

    @cached_property
    def n_all_new(self) -> FloatArray:
        """The items, on any topic or none, that the user saw for the first time."""
        return self.history.n_first_time(self.start, self.stop)

    @cached_property
    def expected_new(self) -> FloatArray:
        """How many of them would be on the topic, at its share of the other users' items in the same periods."""
        return self.counts.volume.expected(self.pair, self.start, self.stop)

    @cached_property
    def lift(self) -> FloatArray:
        return self.n_new / np.maximum(self.expected_new, TINY)

    @cached_property
    def volume_z(self) -> FloatArray:
        return binomial_z(self.n_new, self.n_all_new, self.expected_new / np.maximum(self.n_all_new, 1))

    @cached_property
    def n_items(self) -> FloatArray:
        """The number of different items that the encounters are worth: replaying one video proves nothing."""
        distinct = np.minimum(self.n_counted, self.counts.n_first_time(*self.visits_so_far))
        return distinct + (self.n_counted - distinct) * self.history.repeat_independence[self.stop - 1]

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
        """The number of independent responses that the window's are worth, given that the usual rate is an estimate."""
        spread = self.expected_rate * (1 - self.expected_rate)
        independent = self.weight**2 * spread / np.maximum(self.taken.variance(*self.visits), TINY)
        trials = np.minimum(independent, self.weight) * self.n_items / np.maximum(self.n_counted, TINY)
        others = self.history.weight(*self.stretches_so_far) - self.taken.weight(*self.visits_so_far)
        compared = np.minimum(others, self.taken.comparison_weight(*self.visits)) + 1
        return trials * compared / (compared + self.weight)

    @cached_property
    def could_refuse(self) -> BoolArray:
        """Whether a negative was to be expected or came. If not, the response says nothing."""
        return self.trials * (1 - np.minimum(self.expected_rate, self.rate)) >= 1

    @cached_property
    def response(self) -> FloatArray:
        """A z-score, above zero for a better response than usual."""
        return binomial_z(self.rate * self.trials, self.trials, self.expected_rate)

    @cached_property
    def log_odds(self) -> FloatArray:
        return logit(np.clip(self.rate, TINY, 1 - TINY)) - logit(np.clip(self.expected_rate, TINY, 1 - TINY))

    @cached_property
    def no_worse(self) -> BoolArray:
        return self.response > NO_WORSE_Z
