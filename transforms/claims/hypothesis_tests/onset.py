"""Finds an interest's onset: when its test first passed on the events so far."""

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import (
    BoolArray,
    IntArray,
    expand_ranges,
    group_cumsum,
    group_start,
    is_group_start,
)
from personaworlds.transforms.claims.hypothesis_tests.stances import StanceTest, least_log_odds, log_odds
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# The windows tried at each visit: all of the history so far, then ever more recent parts of it.
RECENT_PARTS = (1, 2, 4, 8)
# The z-score that a recent like needs when the history so far leans the other way.
RECENT_LIKE = 1.5
# Most tests hold early, so visits are tried in rounds that double from this many, up to a bound on memory.
FIRST_ROUND, LARGEST_ROUND = 4, 1024
# Visits tried at a time, so that their arrays stay in the processor's cache.
BATCH = 16_000


def first_held(
    counts: UserTopicCounts, test: StanceTest, stances: pl.DataFrame, earliest: IntArray, fdr: float, penalty: float
) -> tuple[IntArray, IntArray]:
    """The stretch after which each stance first passed, and where the window that passed began.

    `penalty` is taken off the log-odds of a window that is only a part of the history so far.
    """
    pair, like = stances["pair"].to_numpy(), stances["like"].to_numpy()
    onset, since = stances["stop"].to_numpy() - 1, stances["start"].to_numpy().copy()
    tried, last = counts.visit_at(pair, earliest), counts.visit_at(pair, onset + 1)
    waiting, step = np.flatnonzero(tried < last), FIRST_ROUND
    while len(waiting):
        owner, visit = expand_ranges(tried[waiting], np.minimum(tried[waiting] + step, last[waiting]))
        stance = waiting[owner]
        start = np.empty(len(visit), np.int64)
        for at in np.array_split(np.arange(len(visit)), 1 + len(visit) // BATCH):
            stop = counts.stretch[visit[at]] + 1
            start[at] = _passing_window(counts, test, pair[stance[at]], like[stance[at]], stop, fdr, penalty)
        passed = np.flatnonzero(start >= 0)
        passed = passed[is_group_start(stance[passed])]
        onset[stance[passed]], since[stance[passed]] = counts.stretch[visit[passed]], start[passed]
        tried[waiting] += step
        waiting = np.setdiff1d(waiting[tried[waiting] < last[waiting]], stance[passed])
        step = min(2 * step, LARGEST_ROUND)
    return onset, since


def _passing_window(
    counts: UserTopicCounts,
    test: StanceTest,
    pair: IntArray,
    like: BoolArray,
    stop: IntArray,
    fdr: float,
    penalty: float,
) -> IntArray:
    """The start of the longest window that passes, or -1."""
    user = counts.user[pair]
    length = (stop - counts.history.first[user])[:, None]
    window = Window(counts, pair[:, None], stop[:, None] - np.maximum(length // RECENT_PARTS, 1), stop[:, None])
    credible = ~like[:, None] | window.no_worse[:, :1] | (window.response >= RECENT_LIKE)
    needed = least_log_odds(like[:, None], fdr) + penalty * (np.array(RECENT_PARTS) > 1)
    passes = credible & (log_odds(test, window, like[:, None]) >= needed)
    passes[:, 1:] &= counts.history.has_timeline(user, stop)[:, None]
    return np.where(passes.any(axis=1), window.start[np.arange(len(pair)), passes.argmax(axis=1)], -1)


def turning_point(counts: UserTopicCounts, stances: pl.DataFrame, onset: IntArray) -> IntArray:
    """Where each new stance began, as judged at its onset: the visit from which it has gained the most."""
    pair = stances["pair"].to_numpy()
    stance, visit = expand_ranges(counts.first[pair], counts.visit_at(pair, onset + 1))
    residual = np.where(stances["like"].to_numpy()[stance], 1, -1) * np.round(counts.responses.residual[visit], 3)
    before = np.round(group_cumsum(residual, group_start(is_group_start(stance))) - residual, 2)
    lowest = np.lexsort((-visit, before, stance))
    return counts.stretch[visit[lowest[is_group_start(stance[lowest])]]]
