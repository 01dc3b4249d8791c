"""Volume: how many new items a user saw on a topic, and how many the other users' rows of the same period predict."""

import numpy as np

from personaworlds.transforms.arrays import FloatArray, IntArray, PrefixSums, group_sums
from personaworlds.transforms.claims.history import DAY, HistoryIndex

# A topic's share in a period starts from this many items at its all-time share, which steadies a rare topic's.
PERIOD_PRIOR = 4.0
# However long a binge, a stretch counts for at most this many items, plus this multiple of the expected number.
BINGE_ITEMS, BINGE_FACTOR = 1.0, 4.0
# A user alone is compared with their own median topic, times this margin for how much topics differ in popularity,
# and times the number of a topic's children.
LONE_MARGIN = 3.0
# Pairs whose shares fit in a core's cache.
BLOCK = 1_000


def others_share(on_topic: FloatArray, totals: FloatArray) -> FloatArray:
    """A topic's share of each period, shrunk towards its share of all. Periods are the last axis."""
    overall = (on_topic.sum(axis=-1, keepdims=True) + 0.5) / (totals.sum(axis=-1, keepdims=True) + 1)
    return np.minimum((on_topic + PERIOD_PRIOR) / (totals + PERIOD_PRIOR / overall), 1)


class Volume:
    """Observed and expected counts of new items for pairs of a user and a topic, over any range of stretches."""

    def __init__(
        self, history: HistoryIndex, user: IntArray, topic: IntArray, pair: IntArray, stretch: IntArray, new: FloatArray
    ) -> None:
        """`user` and `topic` run over pairs. `pair`, `stretch` and the number of `new` items run over visits."""
        population, stretches = history.shard.population.periods, np.arange(len(history.user))
        n_periods = len(population.totals)
        self._history, self._user = history, user
        self._period = np.searchsorted(population.starts, history.end // DAY, side="right")
        sizes = history.n_first_time(stretches, stretches + 1)

        def by_period(row: IntArray, period: IntArray, values: FloatArray, n_rows: int) -> FloatArray:
            return group_sums(row * n_periods + period, values, n_rows * n_periods).reshape(n_rows, n_periods)

        self.user_items = by_period(history.user, self._period, sizes, len(history.user_keys))
        """Users by periods: new items on any topic or none."""
        self.other_items = np.where(
            history.is_lone_user(np.arange(len(self.user_items))),
            np.inf,
            np.maximum(population.totals.sum() - self.user_items.sum(axis=1), 1),
        )
        """For each user, the items that the shares are estimated from. A lone user's shares are not estimates."""
        self._user_items_so_far = self.user_items.cumsum(axis=1)
        # These are the largest arrays of a build, so they are worked on in place, and a block at a time.
        self._share = by_period(pair, self._period[stretch], new, len(user))
        other_totals = np.maximum(population.totals - self.user_items, 0)
        for block in (slice(start, start + BLOCK) for start in range(0, len(user), BLOCK)):
            others = np.maximum(population.by_topic[topic[block]] - self._share[block], 0)
            self._share[block] = others_share(others, other_totals[user[block]])
        if (is_lone_user := history.is_lone_user(user)).any():
            median = np.median(population.by_topic.sum(axis=1)) / population.totals.sum()
            parents = history.shard.population.topics["parent_ids"].explode().drop_nulls().to_numpy()
            breadth = np.maximum(np.bincount(parents, minlength=len(population.by_topic)), 1)
            self._share[is_lone_user] = np.minimum(LONE_MARGIN * median * breadth[topic[is_lone_user], None], 1)
        self._expected_so_far = self.user_items[user]
        self._expected_so_far *= self._share
        self._expected_so_far.cumsum(axis=1, out=self._expected_so_far)
        cap = BINGE_ITEMS + BINGE_FACTOR * sizes[stretch] * self._share[pair, self._period[stretch]]
        self.observed = PrefixSums(np.minimum(new, cap))
        """Over visits."""

    def expected(self, pair: IntArray, start: IntArray, stop: IntArray) -> FloatArray:
        return np.maximum(self._expected_before(pair, stop) - self._expected_before(pair, start), 0)

    def _expected_before(self, pair: IntArray, stop: IntArray) -> FloatArray:
        user = self._user[pair]
        first = self._history.first[user]
        period = self._period[np.maximum(stop - 1, first)]
        yet_to_come = self._user_items_so_far[user, period] - self._history.n_first_time(first, stop)
        return self._expected_so_far[pair, period] - self._share[pair, period] * yet_to_come
