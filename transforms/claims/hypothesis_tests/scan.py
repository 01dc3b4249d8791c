"""Tests every topic that a user saw for a like and for a dislike, over the whole history and over parts of it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.claims.history import PERIODS
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY, normal_sf
from personaworlds.transforms.claims.hypothesis_tests.stances import dislike_p, dislike_share, like_p, like_share
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.volume import Volume, has_many_sessions
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# The parts, in periods: every beginning, the matching ends, and short and longer spells.
CUTS = (3, 6, 8, 10, 12, 14, 16, 18, 21)
PARTS = np.array(
    [
        *((0, cut) for cut in CUTS),
        *((cut, PERIODS) for cut in CUTS),
        *((start, start + 3) for start in range(1, PERIODS - 3)),
        *((start, start + 5) for start in range(1, PERIODS - 4, 2)),
        *((start, start + 8) for start in range(4, PERIODS - 8, 4)),
    ]
)
BEGINNINGS, ENDS = slice(0, len(CUTS)), slice(len(CUTS), 2 * len(CUTS))
# Of a test's budget, the whole history gets this much and the parts share the rest.
WHOLE_SHARE = 0.5
# The parts overlap so much that they are worth about this many separate tests.
PARTS_WORTH = 16
# No part could stand out with fewer encounters: by volume in a topic met this much more than usual, or by response.
VOLUME_ENCOUNTERS, VOLUME_LIFT, RESPONSE_ENCOUNTERS = 5, 1.5, 12
# z-scores. The two sides of a reversal must differ, and each must lean its own way: that a disliked topic was once
# served a lot is no earlier stance.
REVERSAL_CONTRAST, REVERSAL_LIKE, REVERSAL_DISLIKE = 2.5, 0.5, 2.0
# Once a topic stands out at all, each side of its reversal is one of few tests: its p-value is multiplied by this.
SIDE_PRICE = 50
# Pairs scanned at a time, which bounds memory.
BATCH = 5_000


@dataclass(frozen=True)
class Stance:
    """A like or a dislike of each pair, over each of some windows."""

    like: bool
    window: Window
    p: FloatArray
    weighted_p: FloatArray
    """The p-value over its test's share of the budget."""

    def rows(self, weighted_p: FloatArray, at: IntArray | tuple[IntArray, IntArray]) -> pl.DataFrame:
        user, pair, start, stop = np.broadcast_arrays(
            self.window.user, self.window.pair, self.window.start, self.window.stop
        )
        frame = pl.DataFrame(
            {"user": user[at], "pair": pair[at], "weighted_p": weighted_p, "start": start[at], "stop": stop[at]}
        )
        return frame.with_columns(like=self.like).filter(np.isfinite(weighted_p))


def weigh_interests(counts: UserTopicCounts, edges: IntArray, min_support: int) -> pl.DataFrame:
    """`user`, `pair`, `like`, and the `weighted_p`, `start` and `stop` of each stance's best window, if any."""
    pairs = np.flatnonzero(counts.n_first_time(counts.first[:-1], counts.first[1:]) >= min_support)
    batches = np.array_split(pairs, 1 + len(pairs) // BATCH)
    weighed = pl.concat(frame for batch in batches for frame in _weigh(counts, batch, edges, min_support))
    return weighed.sort("pair", "like", "weighted_p", "start", "stop").unique(["pair", "like"], keep="first")


def _weigh(counts: UserTopicCounts, pair: IntArray, edges: IntArray, min_support: int) -> list[pl.DataFrame]:
    user = counts.user[pair]
    whole = Window(counts, pair, edges[user, 0], edges[user, -1])
    by_returns, volume = has_many_sessions(counts.history, user, whole.stop), Volume(whole)
    enough = whole.n_encounters >= np.where(volume.lift >= VOLUME_LIFT, VOLUME_ENCOUNTERS, RESPONSE_ENCOUNTERS)
    scanned = enough & counts.history.has_timeline(user, whole.stop)
    bounds = edges[user[scanned]]
    parts = Window(counts, pair[scanned, None], bounds[:, PARTS[:, 0]], bounds[:, PARTS[:, 1]])

    shares = np.full(len(pair), like_share(counts)), dislike_share(whole)
    whole_shares = [share * np.where(scanned, WHOLE_SHARE, 1) for share in shares]
    part_shares = [share[scanned, None] * (1 - WHOLE_SHARE) / PARTS_WORTH for share in shares]
    in_parts = _stances(parts, by_returns[scanned, None], part_shares, min_support)
    turned, sides = _reversals(parts)
    served = (normal_sf(volume.binomial_z(by_returns=True)) / shares[0])[scanned]

    steady = np.setdiff1d(np.arange(len(pair)), np.flatnonzero(scanned)[turned])
    return [
        *(
            stance.rows(stance.weighted_p[steady], steady)
            for stance in _stances(whole, by_returns, whole_shares, min_support)
        ),
        # Short of a reversal, a part may only speak for the side to which the whole history leans.
        *(_best_part(stance, ~turned & (whole.no_worse[scanned] == stance.like)) for stance in in_parts),
        *_both_sides(in_parts, sides, np.flatnonzero(turned), served),
    ]


def _stances(
    window: Window, by_returns: BoolArray, shares: list[FloatArray], min_support: int
) -> tuple[Stance, Stance]:
    liked = np.where(window.n_positive >= min_support, like_p(window, by_returns), np.inf)
    disliked = np.where(window.n_encounters - window.n_positive >= min_support, dislike_p(window), np.inf)
    return Stance(True, window, liked, liked / shares[0]), Stance(False, window, disliked, disliked / shares[1])


def _best_part(stance: Stance, allowed: BoolArray) -> pl.DataFrame:
    best = np.flatnonzero(allowed), np.argmin(stance.weighted_p[allowed], axis=1)
    return stance.rows(stance.weighted_p[best], best)


def _both_sides(
    stances: tuple[Stance, Stance], sides: tuple[IntArray, IntArray], turned: IntArray, served: FloatArray
) -> list[pl.DataFrame]:
    """A reversal's topic must stand out by one of its sides or by its volume, and then each side must hold."""
    tested = [(stance, (turned, side[turned])) for stance, side in zip(stances, sides, strict=True)]
    stands_out = np.min([served[turned], *(stance.weighted_p[at] for stance, at in tested)], axis=0)
    return [stance.rows(np.maximum(stands_out, stance.p[at] * SIDE_PRICE), at) for stance, at in tested]


def _reversals(parts: Window) -> tuple[BoolArray, tuple[IntArray, IntArray]]:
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
    return turned, (liked, disliked)
