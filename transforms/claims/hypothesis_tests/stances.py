"""What counts as a like and as a dislike, and the interface of the test that weighs them."""

from typing import Protocol

import numpy as np
from scipy.special import logit

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# A heavy user differs a little on everything. Smaller differences than these are not tastes, however certain:
# a like needs this many times the expected positives, and a dislike this fall in the log-odds of a positive.
LEAST_LIFT, LEAST_LOG_ODDS = 2.0, 0.7
# Where a like rests on volume, the lift that it needs rises by one as the expected items approach this many. In a long
# history every broad topic that barely passes is certain, and such likes cover much and predict little.
MANY_EXPECTED = 50
# A topic that is more than this share of what everyone sees says too little about a person to be a like.
BROADEST = 0.4
# Nor is a topic disliked while less than this much of the response to it is negative.
LEAST_REFUSED = 1 / 3
# A part of a history is one of many that were tried. They overlap so much that they are worth about this many.
PART_PENALTY = np.log(16)
# However sure the other claims are, a user's first like or dislike may be false with at most this many times the false
# discovery rate, their second with half of that, and so on: the budget goes first to people who have no claim yet.
# A false dislike does more harm, as an assistant would withhold things for it.
LIKE_DOUBT, DISLIKE_DOUBT = 5.0, 1.0


class StanceTest(Protocol):
    """Gives the posterior log-odds of a stance in each window, using nothing of the user's after the window's end."""

    def like(self, window: Window) -> FloatArray: ...

    def dislike(self, window: Window) -> FloatArray: ...


def least_log_odds(like: BoolArray, fdr: float, nth: IntArray | int = 1) -> FloatArray:
    """What a stance needs, if it is the user's `nth` surest of its polarity."""
    return -logit(np.minimum(np.where(like, LIKE_DOUBT, DISLIKE_DOUBT) * fdr / nth, 0.5))


def log_odds(test: StanceTest, window: Window, like: BoolArray) -> FloatArray:
    """Of a like where `like` is true, and else of a dislike. Minus infinity where the effect is too small to claim."""
    worse = (window.log_odds <= -LEAST_LOG_ODDS) & (1 - window.rate >= LEAST_REFUSED)
    by_volume = window.rate < LEAST_LIFT * window.expected_rate
    least_lift = LEAST_LIFT + by_volume * np.minimum(window.expected_new / MANY_EXPECTED, 1)
    may_like = like & (window.lift * window.rate >= least_lift * window.expected_rate) & window.no_worse
    may_like &= window.expected_new <= BROADEST * window.n_all_new
    odds = np.full(may_like.shape, -np.inf)
    for side, possible in ((test.like, may_like), (test.dislike, ~like & worse)):
        odds[possible] = side(window[possible])
    return odds
