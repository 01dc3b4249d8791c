"""The test of a like and the test of a dislike, and the part of a user's error budget that each may spend."""

import numpy as np

from personaworlds.transforms.arrays import BoolArray, FloatArray
from personaworlds.transforms.claims.ledger import Ledger
from personaworlds.transforms.claims.significance import DISLIKES_SHARE, LIKES_SHARE, TINY, both, tail
from personaworlds.transforms.claims.volume import Volume
from personaworlds.transforms.claims.windows import Window

# A heavy user differs a little on everything. Smaller differences than these are not tastes, however certain.
LEAST_LIFT, LEAST_LOG_ODDS = 2.0, 0.7
# Nor is a topic disliked while less than this much of the response to it is negative.
LEAST_REFUSED = 1 / 3


def like_p(window: Window, by_returns: BoolArray | bool) -> FloatArray:
    """More volume or a better response, and never a worse response. Infinite where it is ruled out."""
    volume = Volume(window)
    by_volume = tail(volume.surprise(by_returns))
    could_refuse = window.trials * (1 - window.expected_rate) >= 1
    p = np.where(could_refuse, both(by_volume, tail(window.response)), by_volume)
    matters = (volume.lift >= LEAST_LIFT) | (could_refuse & (window.log_odds >= LEAST_LOG_ODDS))
    return np.where(matters & window.no_worse, p, np.inf)


def dislike_p(window: Window) -> FloatArray:
    """A worse response. Infinite where it is ruled out."""
    matters = (window.log_odds <= -LEAST_LOG_ODDS) & (1 - window.rate >= LEAST_REFUSED)
    return np.where(matters, tail(-window.response), np.inf)


def like_share(ledger: Ledger) -> float:
    """Any topic could have stood out by volume, so all share the budget alike."""
    return LIKES_SHARE / max(len(ledger.history.shard.population.topics), 1)


def dislike_share(window: Window) -> FloatArray:
    """The budget goes where the encounters so far are, as only there can a test succeed."""
    own, everything = (
        window.ledger.n_encounters(*window.visits_so_far),
        window.ledger.n_topical(*window.stretches_so_far),
    )
    return DISLIKES_SHARE * np.maximum(own, TINY) / np.maximum(everything, 1)
