"""Weighs every topic that a user saw as a like and as a dislike, over the whole history and over parts of it."""

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import BoolArray, IntArray
from personaworlds.transforms.claims.history import PERIODS
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY
from personaworlds.transforms.claims.hypothesis_tests.stances import PART_PENALTY, StanceTest, log_odds
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# The parts, in periods: every beginning, the matching ends, and short and longer spells.
CUTS = (3, 6, 8, 10, 12, 14, 16, 18, 21)
PARTS = np.array(
    [
        *((0, cut) for cut in CUTS),
        *((cut, PERIODS) for cut in CUTS),
        *((start, start + 4) for start in range(2, PERIODS - 4, 2)),
        *((start, start + 8) for start in range(4, PERIODS - 8, 4)),
    ]
)
BEGINNINGS, ENDS = slice(0, len(CUTS)), slice(len(CUTS), 2 * len(CUTS))
# No part could stand out with fewer: items beyond those expected, or responses of each sign.
SCANNED_EXCESS, SCANNED_RESPONSES = 4, 5
# Where the topic came up in fewer sessions, a part that stands out is a binge.
PART_SESSIONS = 6
# z-scores. The two sides of a reversal must differ, and each must lean its own way: that a disliked topic was once
# served a lot is no earlier stance.
REVERSAL_CONTRAST, REVERSAL_LIKE, REVERSAL_DISLIKE = 2.5, 0.0, 2.0
# A contrast that large is rare without a stance, so it raises the prior log-odds of each side by this much.
REVERSAL_BONUS = 2.0
# Pairs scanned at a time, so that their arrays stay in the processor's cache.
BATCH = 4_000


def weigh_interests(counts: UserTopicCounts, test: StanceTest, edges: IntArray, min_support: int) -> pl.DataFrame:
    """`user`, `pair`, `like`, and the `log_odds`, `start` and `stop` of each stance's best window, if any."""
    batches = np.array_split(np.arange(len(counts.user)), 1 + len(counts.user) // BATCH)
    weighed = pl.concat(frame for batch in batches for frame in _weigh(counts, test, batch, edges, min_support))
    return weighed.sort("pair", "like", -pl.col("log_odds"), "start", "stop").unique(["pair", "like"], keep="first")


def _weigh(
    counts: UserTopicCounts, test: StanceTest, pair: IntArray, edges: IntArray, min_support: int
) -> list[pl.DataFrame]:
    user = counts.user[pair]
    whole = Window(counts, pair, edges[user, 0], edges[user, -1])
    mixed = np.minimum(whole.n_positive, whole.n_encounters - whole.n_positive) >= SCANNED_RESPONSES
    scanned = (mixed | (whole.n_new - whole.expected_new >= SCANNED_EXCESS)) & counts.history.has_timeline(
        user, whole.stop
    )
    bounds, each = edges[user[scanned]], np.arange(scanned.sum())
    parts = Window(counts, pair[scanned, None], bounds[:, PARTS[:, 0]], bounds[:, PARTS[:, 1]])
    turned, liked, disliked = _reversals(parts)
    steady = np.ones(len(pair), dtype=bool)
    steady[scanned] = ~turned

    # Short of a reversal, a part may only speak for the side to which the whole history leans.
    leaning = whole.no_worse[scanned]
    score = np.where(leaning[:, None], parts.volume_z + parts.response, -parts.response)
    is_spread = counts.n_sessions(*parts.visits) >= PART_SESSIONS
    best, has_part = np.argmax(np.where(is_spread, score, -np.inf), axis=1), ~turned & is_spread.any(axis=1)
    weighed = [
        _stances(test, whole[steady], whole.no_worse[steady]),
        _stances(test, parts[each[has_part], best[has_part]], leaning[has_part], -PART_PENALTY),
        _stances(test, parts[each[turned], liked[turned]], True, REVERSAL_BONUS),
        _stances(test, parts[each[turned], disliked[turned]], False, REVERSAL_BONUS),
    ]
    return [frame.filter(pl.col("support") >= min_support, pl.col("log_odds") > 0) for frame in weighed]


def _stances(test: StanceTest, window: Window, like: BoolArray | bool, prior: float = 0) -> pl.DataFrame:
    like = np.broadcast_to(like, window.shape)
    support = np.where(like, window.n_positive, window.n_encounters - window.n_positive)
    columns = {"user": window.user, "pair": window.pair, "start": window.start, "stop": window.stop, "like": like}
    return pl.DataFrame({**columns, "support": support, "log_odds": log_odds(test, window, like) + prior})


def _reversals(parts: Window) -> tuple[BoolArray, IntArray, IntArray]:
    """Whether each pair's response turns around, and then the liked and the disliked part."""
    residual, trials, z = parts.rate - parts.expected_rate, np.maximum(parts.trials, TINY), parts.response
    variance = np.maximum(parts.expected_rate * (1 - parts.expected_rate), TINY) / trials
    contrast = (residual[:, BEGINNINGS] - residual[:, ENDS]) / np.sqrt(variance[:, BEGINNINGS] + variance[:, ENDS])
    pair, cut = np.arange(len(z)), np.argmax(np.abs(contrast), axis=1)
    cooled = contrast[pair, cut] > 0
    liked, disliked = cut + len(CUTS) * ~cooled, cut + len(CUTS) * cooled
    turned = (
        (np.abs(contrast[pair, cut]) >= REVERSAL_CONTRAST)
        & (z[pair, liked] >= REVERSAL_LIKE)
        & (z[pair, disliked] <= -REVERSAL_DISLIKE)
    )
    return turned, liked, disliked
