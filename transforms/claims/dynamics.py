"""Labels each claim's dynamics (emerging, bursting, ...) by fitting a two-state, on-off model to its periods."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.vocabulary import Dynamics, Horizon, Kind, Link
from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray, group_sums
from personaworlds.transforms.claims.evidence_rule import LONG_TERM_DAYS, supporting_rows
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import DAY, PERIODS, HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.frames import sort_rows

# Each model is three multiples of the claim's overall figures: how often its subject comes up when on and when off, and
# the user's response to it when on. When off, the response is the user's usual one.
RATE_MODELS = [(rate, rate / drop, 1) for rate in (1.1, 1.4, 1.8, 2.4, 3.2, 4.5, 6.5) for drop in (4, 16)]
MODELS = np.array([*RATE_MODELS, *((1, 1, response) for response in (1.5, 2, 3, 6))])
# Log-likelihood penalties: for having any change point, and for each switch.
CHANGE_PENALTY, SWITCH_PENALTY = 2.0, 2.25
# As fractions of the history: how near to an end counts as reaching it, and the longest burst at an end and inside.
EDGE, EDGE_BURST, INNER_BURST = 0.13, 0.2, 0.4
# Claims judged at a time, so that their arrays stay in the processor's cache.
BATCH = 400


def with_dynamics(history: HistoryIndex, findings: Findings, edges: IntArray) -> pl.DataFrame:
    """The claims with `dynamics`, `horizon` and `expected_end`."""
    claims = findings.claims.sort("claim")
    bounds = edges[claims["user"].to_numpy()]
    has_timeline = history.has_timeline(claims["user"].to_numpy(), bounds[:, -1])
    rows = history.n_rows(bounds[:, :-1], bounds[:, 1:])
    sums = _by_period(history, claims, findings.stretch_stats, edges)
    # A habit has trials whether it holds or not, so the rate of trials is no evidence for a habit.
    uses_rate = (claims["kind"] != Kind.HABIT).to_numpy()
    on = np.ones(rows.shape, dtype=bool)
    for batch in np.array_split(np.flatnonzero(has_timeline), 1 + has_timeline.sum() // BATCH):
        on[batch] = _on_periods(uses_rate[batch], rows[batch], *(values[batch] for values in sums))
    on &= rows > 0
    first, last = on.argmax(axis=1), PERIODS - on[:, ::-1].argmax(axis=1)
    each = np.arange(len(claims))
    pattern = pl.Series(np.where(has_timeline, _classify_dynamics(on, rows), Dynamics.UNKNOWN.value), dtype=pl.String)
    claims = claims.with_columns(pattern=pattern, on_start=bounds[each, first], on_stop=bounds[each, last])
    return _with_labels(history, findings, claims)


def _by_period(history: HistoryIndex, claims: pl.DataFrame, stats: pl.DataFrame, edges: IntArray) -> list[FloatArray]:
    """Sums `stats` into three matrices of claims by periods: `returns`, `residual` and `variance`."""
    stats = sort_rows(stats, "claim", "stretch")
    stretch = stats["stretch"].to_numpy()
    period = (np.searchsorted(edges[:, :-1].ravel(), stretch, side="right") - 1) % PERIODS
    claim = np.searchsorted(claims["claim"].to_numpy(), stats["claim"].to_numpy())
    residual, variance = stats["residual"].to_numpy(), stats["variance"].to_numpy() + TINY

    def total(values: FloatArray) -> FloatArray:
        return group_sums(claim, values, len(claims))[claim]

    # Corrects for overdispersion: an outcome that is rare under the null but common here has a larger variance.
    dispersion = total((residual - variance * total(residual) / total(variance)) ** 2) / total(variance)
    columns = (stats["returns"].to_numpy(), residual, variance * np.maximum(dispersion, 1))
    cell = claim * PERIODS + period
    return [group_sums(cell, values, len(claims) * PERIODS).reshape(-1, PERIODS) for values in columns]


def _on_periods(
    uses_rate: BoolArray, rows: FloatArray, returns: FloatArray, residual: FloatArray, variance: FloatArray
) -> BoolArray:
    """Whether each claim is on in each period: always, unless a path with changes is likelier by `CHANGE_PENALTY`."""

    def overall(values: FloatArray) -> FloatArray:
        return np.cumsum(values, axis=1)[:, -1:]

    return_rate = overall(returns) / overall(rows)
    response = np.maximum(overall(residual) / np.maximum(overall(variance), TINY), 0)

    def fit(rate_factor: FloatArray, response_factor: FloatArray) -> FloatArray:
        """The log-likelihoods, as an array of periods by claims by models."""
        rate, shift = return_rate * rate_factor, response * response_factor
        by_returns = returns.T[:, :, None] * np.log(rate) - rows.T[:, :, None] * rate
        return uses_rate[:, None] * by_returns + residual.T[:, :, None] * shift - variance.T[:, :, None] * shift**2 / 2

    on, off = fit(MODELS[:, 0], MODELS[:, 2]), fit(MODELS[:, 1], np.zeros(1))
    steady = np.cumsum(fit(np.ones(1), np.ones(1)), axis=0)[-1]
    score, path = _best_paths(on, off)
    model = score.argmax(axis=1)[:, None]
    changes = np.take_along_axis(score, model, axis=1) - CHANGE_PENALTY > steady
    is_on = (np.take_along_axis(path, model, axis=1) >> np.arange(PERIODS)) & 1 == 1
    return is_on | ~changes | ~is_on.any(axis=1, keepdims=True)


def _best_paths(on: FloatArray, off: FloatArray) -> tuple[FloatArray, IntArray]:
    """The score and path of the likeliest on-off sequence, by Viterbi's algorithm. A path has a bit per period."""
    if_on, if_off = np.zeros(on.shape[1:]), np.zeros(on.shape[1:])
    on_path, off_path = np.zeros(on.shape[1:], dtype=np.int64), np.zeros(on.shape[1:], dtype=np.int64)
    for period in range(PERIODS):
        if_started, if_stopped = if_off - SWITCH_PENALTY, if_on - SWITCH_PENALTY
        starts, stops = if_started > if_on, if_stopped > if_off
        on_path, off_path = np.where(starts, off_path, on_path) | 1 << period, np.where(stops, on_path, off_path)
        if_on, if_off = np.maximum(if_on, if_started) + on[period], np.maximum(if_off, if_stopped) + off[period]
    return np.maximum(if_on, if_off), np.where(if_on >= if_off, on_path, off_path)


def _classify_dynamics(on: BoolArray, rows: FloatArray) -> NDArray[np.str_]:
    share = rows / rows.sum(axis=1, keepdims=True)
    begun, unfinished = np.cumsum(on, axis=1) > 0, np.cumsum(on[:, ::-1], axis=1)[:, ::-1] > 0
    before, after, length, pauses = (
        np.cumsum(share * where, axis=1)[:, -1] for where in (~begun, ~unfinished, on, begun & unfinished & ~on)
    )
    early, late = before <= EDGE, after <= EDGE
    patterns = {
        Dynamics.VARIED: (pauses > 0) | (~early & ~late & (length > INNER_BURST)),
        Dynamics.REINFORCED: early & late,
        Dynamics.BURSTING: (length <= EDGE_BURST) | (~early & ~late),
        Dynamics.EMERGING: late,
    }
    return np.select(list(patterns.values()), [pattern.value for pattern in patterns], Dynamics.DIMINISHING.value)


def _with_labels(history: HistoryIndex, findings: Findings, claims: pl.DataFrame) -> pl.DataFrame:
    while_on = pl.col("ts").filter(pl.col("stretch") >= pl.col("on_start"), pl.col("stretch") < pl.col("on_stop"))
    support = (
        supporting_rows(history, findings.cited)
        .join(claims.select("claim", "on_start", "on_stop"), on="claim")
        .group_by("claim")
        .agg(days=pl.col("day").n_unique(), first=while_on.min(), last=while_on.max())
    )
    shifts = findings.links.filter(pl.col("relation") == Link.SHIFTS_TO)
    pattern, enduring = pl.col("pattern"), pl.col("days") >= LONG_TERM_DAYS
    dynamics = (
        pl.when(pl.col("claim").is_in(shifts["claim"].implode()))
        .then(pl.lit(Dynamics.REVERSED.value))
        .when(pl.col("claim").is_in(shifts["other"].implode()))
        .then(pl.lit(Dynamics.EMERGING.value))
        .when(enduring | (pattern == Dynamics.BURSTING))
        .then(pattern)
        .otherwise(pl.lit(Dynamics.UNKNOWN.value))
    )
    short = pl.col("dynamics") == Dynamics.BURSTING
    horizon = pl.when(short).then(pl.lit(Horizon.SHORT_TERM.value)).when(enduring).then(pl.lit(Horizon.LONG_TERM.value))
    # The end is put off by half the burst's length, and at least a day, so that nothing is graded as expired early.
    grace = pl.max_horizontal((pl.col("last") - pl.col("first")) // 2, DAY)
    onset_time = pl.Series(history.end[claims["onset"].to_numpy()])
    claims = claims.with_columns(onset_time=onset_time).join(support, on="claim").with_columns(dynamics=dynamics)
    expected_end = pl.when(short).then(pl.max_horizontal("last", "onset_time") + grace).cast(TIME)
    return claims.with_columns(horizon=horizon.otherwise(pl.lit(Horizon.UNKNOWN.value)), expected_end=expected_end)
