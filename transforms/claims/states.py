"""Follows each claim forward from its onset, one stretch at a time, so that no state can see a later event."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Link, State
from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray, PrefixSums, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import DAY, History
from personaworlds.transforms.engagements.shard import TIME

STATES = (State.ACTIVE, State.CHALLENGED, State.FADED)
ACTIVE, CHALLENGED, FADED = range(3)

# A claim fades when support at a quarter of its earlier pace explains its recent past better by this log-likelihood,
# which takes about eight missed visits. It is back once support has made up half of that.
FADED_PACE, FADING_EVIDENCE, REVIVING_EVIDENCE = 0.25, 6.0, 3.0
# A claim is challenged when it is this many responses short of the usual rate, or has slid from its best by this
# z-score. It is restored when it is level again and half the slide is regained.
SHORTFALL, SLIDE = 0.5, 2.5
# The variance of one even chance. Adding it keeps a single surprise from being a slide.
ONE_RESPONSE = 0.25
# After this many stretches, a user's claims are reviewed each time the history has grown by about one part in as many.
REVIEWED_STRETCHES = 128


def follow(history: History, findings: Findings) -> pl.DataFrame:
    """`claim`, `valid_from` (microseconds) and `state`, a row per change."""
    claims = findings.claims.sort("claim")
    onset = claims["onset"].to_numpy()
    changes = [(np.arange(len(claims)), onset, np.full(len(claims), ACTIVE))]
    changes += _changes(history, claims, findings.trail)
    claim, stretch, state = (np.concatenate(column) for column in zip(*changes, strict=True))
    states = pl.DataFrame(
        {
            "claim": claims["claim"].gather(claim),
            "valid_from": history.end[stretch] + 1,
            "state": pl.Series([state.value for state in STATES]).gather(state),
        }
    )
    ends = superseded_at(history, findings)
    lived = states.join(ends, on="claim", how="left").filter((pl.col("valid_from") < pl.col("until")).fill_null(True))
    ended = ends.select("claim", valid_from="until", state=pl.lit(State.SUPERSEDED.value))
    return pl.concat([lived.drop("until"), ended])


def superseded_at(history: History, findings: Findings) -> pl.DataFrame:
    """`claim`, `until`: an old stance ends as the new one starts."""
    shifts = findings.links.filter(pl.col("relation") == Link.SHIFTS_TO)
    shifts = shifts.join(findings.claims.select(other="claim", onset="onset"), on="other")
    return shifts.select("claim", until=pl.Series(history.end[shifts["onset"].to_numpy()] + 1))


def with_counts(history: History, states: pl.DataFrame, cited: pl.DataFrame) -> pl.DataFrame:
    """Adds `valid_to`, and the evidence before each state."""
    cited = cited.with_columns(ts=history.rows["ts"].gather(cited["obs"])).sort("claim", "obs")
    running = cited.select(
        "claim",
        "ts",
        n_support=pl.col("supports").cum_sum().over("claim"),
        n_contradict=(~pl.col("supports")).cum_sum().over("claim"),
    )
    return (
        states.sort("claim", "valid_from")
        .with_columns(ts=pl.col("valid_from") - 1)
        .join_asof(running, on="ts", by="claim", check_sortedness=False)
        .with_columns(pl.col("valid_from").cast(TIME))
        .with_columns(valid_to=pl.col("valid_from").shift(-1).over("claim"))
    )


def _reviews(history: History) -> IntArray:
    """The stretches after which claims are reviewed. One that shares its last instant with the next must wait."""
    nth = np.arange(len(history.user)) - history.first[history.user]
    tick = np.where(
        nth < REVIEWED_STRETCHES, nth, REVIEWED_STRETCHES * (1 + np.log(np.maximum(nth, 1) / REVIEWED_STRETCHES))
    ).astype(np.int64)
    settled = np.flatnonzero(np.roll(is_group_start(history.user, history.end), -1))
    return settled[is_group_start(history.user[settled], tick[settled])] if len(settled) else settled


def _changes(
    history: History, claims: pl.DataFrame, trail: pl.DataFrame
) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
    """Claim, stretch and new state. All claims take their first review together, then their second, and so on."""
    user, onset = claims["user"].to_numpy(), claims["onset"].to_numpy()
    record = _Record(history, claims, trail)
    fading, doubt, state = _Fading(record, onset), _Doubt(record, onset), np.full(len(claims), ACTIVE)
    reviews = _reviews(history)
    turn, last_turn = np.searchsorted(reviews, onset, side="right"), np.searchsorted(reviews, history.first[user + 1])
    while len(claim := np.flatnonzero(turn < last_turn)):
        now = reviews[turn[claim]]
        seen = record.until(claim, now)
        faded = fading.review(claim, now, seen, state[claim] == FADED)
        challenged = doubt.review(claim, seen, state[claim] == CHALLENGED)
        new = np.select([faded, challenged], [FADED, CHALLENGED], ACTIVE)
        changed = (new != state[claim]) & (history.end[now] > history.end[onset[claim]])
        state[claim[changed]] = new[changed]
        yield claim[changed], now[changed], new[changed]
        turn[claim] += 1


class _Record:
    """The claims' trails. A claim's evidence so far is the rows from `opened` up to `until`."""

    def __init__(self, history: History, claims: pl.DataFrame, trail: pl.DataFrame) -> None:
        trail = trail.sort("claim", "stretch")
        stretch, self._width = trail["stretch"].to_numpy(), len(history.user) + 1
        self._keys = np.searchsorted(claims["claim"].to_numpy(), trail["claim"].to_numpy()) * self._width + stretch
        self.history, self.claims, self.since = history, np.arange(len(claims)), claims["since"].to_numpy()
        self.opened = self.until(self.claims, self.since - 1)
        self.supported, self.lean, self.variance = (
            PrefixSums(trail[name]) for name in ("supported", "lean", "variance")
        )
        self.last_support = history.end[stretch[group_start(trail["supported"].to_numpy())]]

    def until(self, claim: IntArray, stretch: IntArray) -> IntArray:
        return np.searchsorted(self._keys, claim * self._width + stretch + 1)


class _Fading:
    """Page's cumulative sum of the evidence that support has slowed."""

    def __init__(self, record: _Record, onset: IntArray) -> None:
        self.record, self.reviewed, self.seen = record, onset.copy(), record.until(record.claims, onset)
        self.pace, self.deficit = self._pace(record.claims, onset, self.seen), np.zeros(len(onset))

    def review(self, claim: IntArray, now: IntArray, seen: IntArray, was_faded: BoolArray) -> BoolArray:
        record = self.record
        due = (1 - FADED_PACE) * self.pace[claim] * record.history.n_rows(self.reviewed[claim] + 1, now + 1)
        paid = -np.log(FADED_PACE) * record.supported(self.seen[claim], seen)
        deficit = np.clip(self.deficit[claim] + due - paid, 0, FADING_EVIDENCE)
        self.pace[claim] = np.where(deficit == 0, self._pace(claim, now, seen), self.pace[claim])
        self.deficit[claim], self.reviewed[claim], self.seen[claim] = deficit, now, seen
        # One sitting shows no dynamics, however long it is.
        silent = record.history.end[now] - record.last_support[seen - 1] >= DAY
        return np.where(was_faded, deficit > REVIVING_EVIDENCE, silent & (deficit >= FADING_EVIDENCE))

    def _pace(self, claim: IntArray, now: IntArray, seen: IntArray) -> FloatArray:
        """Supporting visits per row. An onset follows a lucky streak, so one visit is discounted."""
        record = self.record
        visits = np.maximum(record.supported(record.opened[claim], seen) - 1, 0)
        return visits / np.maximum(record.history.n_rows(record.since[claim], now + 1), 1)


class _Doubt:
    """Support less contradiction, against the usual rate: where it stands, and how far it has slid from its best."""

    def __init__(self, record: _Record, onset: IntArray) -> None:
        at_onset = record.opened, record.until(record.claims, onset)
        self.record, self.best, self.variance_at_best = record, record.lean(*at_onset), record.variance(*at_onset)

    def review(self, claim: IntArray, seen: IntArray, was_challenged: BoolArray) -> BoolArray:
        prefix = self.record.opened[claim], seen
        lean, variance = self.record.lean(*prefix), self.record.variance(*prefix)
        better = lean >= self.best[claim]
        self.best[claim[better]], self.variance_at_best[claim[better]] = lean[better], variance[better]
        slide = (self.best[claim] - lean) / np.sqrt(variance - self.variance_at_best[claim] + ONE_RESPONSE)
        return np.where(was_challenged, (lean < 0) | (slide > SLIDE / 2), (lean < -SHORTFALL) | (slide > SLIDE))
