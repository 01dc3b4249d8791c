"""The p-values of a like and of a dislike, and each test's share of a user's error budget."""

import numpy as np

from personaworlds.transforms.arrays import BoolArray, FloatArray
from personaworlds.transforms.claims.hypothesis_tests.significance import (
    DISLIKES_SHARE,
    LIKES_SHARE,
    TINY,
    fisher_combine,
    normal_sf,
)
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.volume import Volume
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# A heavy user differs a little on everything. Smaller differences than these are not tastes, however certain.
LEAST_LIFT, LEAST_LOG_ODDS = 2.0, 0.7
# Nor is a topic disliked while less than this much of the response to it is negative.
LEAST_REFUSED = 1 / 3


def like_p(window: Window, by_returns: BoolArray | bool) -> FloatArray:
    """More volume or a better response, and never a worse response. Infinite where it is ruled out."""
    volume = Volume(window)
    by_volume = normal_sf(volume.binomial_z(by_returns))
    could_refuse = window.trials * (1 - window.expected_rate) >= 1
    p = np.where(could_refuse, fisher_combine(by_volume, normal_sf(window.response)), by_volume)
    matters = (volume.lift >= LEAST_LIFT) | (could_refuse & (window.log_odds >= LEAST_LOG_ODDS))
    return np.where(matters & window.no_worse, p, np.inf)


def dislike_p(window: Window) -> FloatArray:
    """A worse response. Infinite where it is ruled out."""
    matters = (window.log_odds <= -LEAST_LOG_ODDS) & (1 - window.rate >= LEAST_REFUSED)
    return np.where(matters, normal_sf(-window.response), np.inf)


def like_share(counts: UserTopicCounts) -> float:
    """Any topic could have stood out by volume, so all share the budget alike."""
    return LIKES_SHARE / max(len(counts.history.shard.population.topics), 1)


def dislike_share(window: Window) -> FloatArray:
    """The budget goes where the encounters so far are, as only there can a test succeed."""
    own, everything = (
        window.counts.n_encounters(*window.visits_so_far),
        window.counts.n_topical(*window.stretches_so_far),
    )
    return DISLIKES_SHARE * np.maximum(own, TINY) / np.maximum(everything, 1)
