"""Each claim's states (active, challenged, faded, superseded), decided stretch by stretch from earlier events only."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Link, State
from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray, PrefixSums, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import DAY, HistoryIndex
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.frames import sort_rows

STATES = (State.ACTIVE, State.CHALLENGED, State.FADED)
ACTIVE, CHALLENGED, FADED = range(3)

# A claim fades when support at a quarter of its earlier rate explains its recent past better by this log-likelihood,
# which takes about eight missed visits. It is active again once new support has cancelled half of that.
FADED_RATE, FADING_EVIDENCE, REVIVING_EVIDENCE = 0.25, 6.0, 3.0
# A claim is challenged when it is this many responses short of the usual rate, or has dropped from its peak by this
# z-score. It is restored when the shortfall is gone and half of the drop is regained.
SHORTFALL, DROP_Z = 0.5, 2.5
# The variance of one fair coin flip. Adding it keeps a single unexpected response from counting as a drop.
VARIANCE_FLOOR = 0.25
# Claims are reviewed after each of a user's first N stretches, and then whenever the history has grown by about 1/N.
FULLY_REVIEWED_STRETCHES = 128


def claim_states(history: HistoryIndex, findings: Findings) -> pl.DataFrame:
    """`claim`, `valid_from` (microseconds) and `state`, a row per change."""
    claims = findings.claims.sort("claim")
    onset = claims["onset"].to_numpy()
    changes = [(np.arange(len(claims)), onset, np.full(len(claims), ACTIVE))]
    changes += _changes(history, claims, findings.stretch_stats)
    claim, stretch, state = (np.concatenate(column) for column in zip(*changes, strict=True))
    names = pl.Series([state.value for state in STATES]).gather(state)
    states = pl.select(claim=claims["claim"].gather(claim), valid_from=history.end[stretch] + 1, state=names)
    ends = superseded_at(history, findings)
    live = states.join(ends, on="claim", how="left").filter((pl.col("valid_from") < pl.col("until")).fill_null(True))
    ended = ends.select("claim", valid_from="until", state=pl.lit(State.SUPERSEDED.value))
    return pl.concat([live.drop("until"), ended])


def superseded_at(history: HistoryIndex, findings: Findings) -> pl.DataFrame:
    """`claim`, `until`: the time at which each reversed claim ends, which is when its opposite starts."""
    shifts = findings.links.filter(pl.col("relation") == Link.SHIFTS_TO)
    shifts = shifts.join(findings.claims.select(other="claim", onset="onset"), on="other")
    return shifts.select("claim", until=pl.Series(history.end[shifts["onset"].to_numpy()] + 1))


def with_counts(times: pl.Series, states: pl.DataFrame, cited: pl.DataFrame) -> pl.DataFrame:
    """Adds `valid_to`, and the numbers of supporting and contradicting rows before each state.

    `times` are those of the observed rows, in microseconds.
    """
    cited = sort_rows(cited.with_columns(ts=times.gather(cited["obs"])), "claim", "obs")
    n_support, n_contradict = (side.cum_sum().over("claim") for side in (pl.col("supports"), ~pl.col("supports")))
    running = cited.select("claim", "ts", n_support=n_support, n_contradict=n_contradict)
    return (
        states.sort("claim", "valid_from")
        .with_columns(ts=pl.col("valid_from") - 1)
        .join_asof(running, on="ts", by="claim", check_sortedness=False)
        .with_columns(pl.col("valid_from").cast(TIME))
        .with_columns(valid_to=pl.col("valid_from").shift(-1).over("claim"))
    )


def _reviews(history: HistoryIndex) -> IntArray:
    """The stretches after which states are updated. One that ends at the same time as the next is left out."""
    nth = np.arange(len(history.user)) - history.first[history.user]
    slowed = FULLY_REVIEWED_STRETCHES * (1 + np.log(np.maximum(nth, 1) / FULLY_REVIEWED_STRETCHES))
    tick = np.where(nth < FULLY_REVIEWED_STRETCHES, nth, slowed).astype(np.int64)
    reviewable = np.flatnonzero(np.roll(is_group_start(history.user, history.end), -1))
    return reviewable[is_group_start(history.user[reviewable], tick[reviewable])] if len(reviewable) else reviewable


def _changes(
    history: HistoryIndex, claims: pl.DataFrame, stats: pl.DataFrame
) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
    """Yields the claims, stretches and new states of changes, for all claims' first review, then second, and so on."""
    user, onset = claims["user"].to_numpy(), claims["onset"].to_numpy()
    sums = _EvidenceSums(history, claims, stats)
    fading, challenge, state = _FadeDetector(sums, onset), _ChallengeDetector(sums, onset), np.full(len(claims), ACTIVE)
    reviews = _reviews(history)
    next_review = np.searchsorted(reviews, onset, side="right")
    last_review = np.searchsorted(reviews, history.first[user + 1])
    while len(claim := np.flatnonzero(next_review < last_review)):
        now = reviews[next_review[claim]]
        stop_row = sums.until(claim, now)
        faded = fading.review(claim, now, stop_row, state[claim] == FADED)
        challenged = challenge.review(claim, stop_row, state[claim] == CHALLENGED)
        new = np.select([faded, challenged], [FADED, CHALLENGED], ACTIVE)
        changed = (new != state[claim]) & (history.end[now] > history.end[onset[claim]])
        state[claim[changed]] = new[changed]
        yield claim[changed], now[changed], new[changed]
        next_review[claim] += 1


class _EvidenceSums:
    """Prefix sums over `stretch_stats`. A claim's evidence so far is the rows from `first_row` up to `until`."""

    def __init__(self, history: HistoryIndex, claims: pl.DataFrame, stats: pl.DataFrame) -> None:
        stats = sort_rows(stats, "claim", "stretch")
        stretch, self._width = stats["stretch"].to_numpy(), len(history.user) + 1
        self._keys = np.searchsorted(claims["claim"].to_numpy(), stats["claim"].to_numpy()) * self._width + stretch
        self.history, self.claims, self.since = history, np.arange(len(claims)), claims["since"].to_numpy()
        self.first_row = self.until(self.claims, self.since - 1)
        self.supported = PrefixSums(stats["supported"])
        self.residual, self.variance = PrefixSums(stats["residual"]), PrefixSums(stats["variance"])
        self.last_support = history.end[stretch[group_start(stats["supported"].to_numpy())]]

    def until(self, claim: IntArray, stretch: IntArray) -> IntArray:
        return np.searchsorted(self._keys, claim * self._width + stretch + 1)


class _FadeDetector:
    """Page's CUSUM test for a fall in the rate of support."""

    def __init__(self, sums: _EvidenceSums, onset: IntArray) -> None:
        self.sums, self.reviewed, self.stop_row = sums, onset.copy(), sums.until(sums.claims, onset)
        self.rate, self.cusum = self._rate(sums.claims, onset, self.stop_row), np.zeros(len(onset))

    def review(self, claim: IntArray, now: IntArray, stop_row: IntArray, was_faded: BoolArray) -> BoolArray:
        sums = self.sums
        for_fading = (1 - FADED_RATE) * self.rate[claim] * sums.history.n_rows(self.reviewed[claim] + 1, now + 1)
        against_fading = -np.log(FADED_RATE) * sums.supported(self.stop_row[claim], stop_row)
        cusum = np.clip(self.cusum[claim] + for_fading - against_fading, 0, FADING_EVIDENCE)
        self.rate[claim] = np.where(cusum == 0, self._rate(claim, now, stop_row), self.rate[claim])
        self.cusum[claim], self.reviewed[claim], self.stop_row[claim] = cusum, now, stop_row
        # A claim cannot fade within one session, however long that is.
        silent = sums.history.end[now] - sums.last_support[stop_row - 1] >= DAY
        return np.where(was_faded, cusum > REVIVING_EVIDENCE, silent & (cusum >= FADING_EVIDENCE))

    def _rate(self, claim: IntArray, now: IntArray, stop_row: IntArray) -> FloatArray:
        """Supporting visits per row. One visit is left out, since onsets tend to follow a lucky streak."""
        sums = self.sums
        visits = np.maximum(sums.supported(sums.first_row[claim], stop_row) - 1, 0)
        return visits / np.maximum(sums.history.n_rows(sums.since[claim], now + 1), 1)


class _ChallengeDetector:
    """Tracks the cumulative residual (support beyond the usual rate), and its drop from its peak."""

    def __init__(self, sums: _EvidenceSums, onset: IntArray) -> None:
        at_onset = sums.first_row, sums.until(sums.claims, onset)
        self.sums, self.peak, self.variance_at_peak = sums, sums.residual(*at_onset), sums.variance(*at_onset)

    def review(self, claim: IntArray, stop_row: IntArray, was_challenged: BoolArray) -> BoolArray:
        prefix = self.sums.first_row[claim], stop_row
        residual, variance = self.sums.residual(*prefix), self.sums.variance(*prefix)
        better = residual >= self.peak[claim]
        self.peak[claim[better]], self.variance_at_peak[claim[better]] = residual[better], variance[better]
        drop = (self.peak[claim] - residual) / np.sqrt(variance - self.variance_at_peak[claim] + VARIANCE_FLOOR)
        return np.where(was_challenged, (residual < 0) | (drop > DROP_Z / 2), (residual < -SHORTFALL) | (drop > DROP_Z))
