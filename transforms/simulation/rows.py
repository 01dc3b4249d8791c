"""Simulates the rows: sessions, then a topic, an item and a response for each row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from personaworlds.transforms.arrays import BoolArray, IntArray, group_start
from personaworlds.transforms.simulation.catalogue import SimulatedCatalogue
from personaworlds.transforms.simulation.spec import FeedSpec
from personaworlds.transforms.simulation.users import MOTIVE_SLOTS, MOTIVES, SLOTS, SimulatedUsers

DAY = 86_400
SESSION_ROWS = 16
# The standard deviation of a session's baseline in log-odds. It is why signals come in runs.
SESSION_BASELINE_SPREAD = 1.2
RHYTHM_SPREAD_HOURS = 2.0
SAME_SECOND_SHARE, MEAN_GAP_SECONDS = 0.25, 35
REPLAY_SHARE = 0.02
EXPLICIT_NEGATIVE_SHARE = 0.01
# Under a motive: the share of rows with its cue, and the explicit share of an identity anchor's positives.
CUED_SHARE, ANCHOR_EXPLICIT_SHARE = 0.5, 0.35


@dataclass(frozen=True)
class SimulatedRows:
    user: IntArray
    second: IntArray
    """From the start of the feed."""
    item: IntArray
    positive: BoolArray
    explicit: BoolArray


def simulate_rows(
    spec: FeedSpec, catalogue: SimulatedCatalogue, users: SimulatedUsers, rng: np.random.Generator
) -> SimulatedRows:
    session_user, session_start, session_rows = _sessions(spec, users, rng)
    session = np.repeat(np.arange(len(session_user)), session_rows)
    user, n = session_user[session], len(session)
    first_row = np.cumsum(session_rows) - session_rows
    starts_session = np.arange(n) == first_row[session]

    effects = users.tastes.effect_at(session_user, session_start / (spec.days * DAY))
    other_topic = _other_topics(catalogue, users.explorer[user], rng)
    # Each current interest takes its share of the rows.
    draw, served_slot = rng.random(n), np.zeros(n, dtype=np.int64)
    for edge in np.cumsum(users.tastes.share[session_user] * (effects != 0), axis=1).T:
        served_slot += draw >= edge[session]
    topic = np.where(served_slot < SLOTS, users.tastes.topic[user, served_slot.clip(max=SLOTS - 1)], other_topic)
    stays_on_topic = ~starts_session & (rng.random(n) < spec.topic_run)
    topic = topic[group_start(~stays_on_topic)]
    effect, motivated = np.zeros(n), np.zeros(n, dtype=bool)
    for slot in range(SLOTS):
        on_topic = np.flatnonzero(topic == users.tastes.topic[:, slot][user])
        effect[on_topic] = effects[session[on_topic], slot]
        motivated[on_topic] = slot < MOTIVE_SLOTS
    motive = np.where(motivated, users.motive[user], -1)

    cued = (motive < len(catalogue.vocabulary.cues)) & (rng.random(n) < CUED_SHARE)
    item = catalogue.pick(topic, np.where(cued, motive, -1), rng)
    baseline = users.baseline[session_user] + rng.normal(0, SESSION_BASELINE_SPREAD, len(session_user))
    positive = rng.random(n) < expit(baseline[session] + effect)
    explicit_share = np.select(
        [~positive, motive == MOTIVES.index("private_hobby"), motive == MOTIVES.index("identity_anchor")],
        [np.full(n, share) for share in (EXPLICIT_NEGATIVE_SHARE, 0, ANCHOR_EXPLICIT_SHARE)],
        users.explicit_share[user],
    )
    replays = stays_on_topic & (rng.random(n) * spec.topic_run < REPLAY_SHARE)
    gaps = np.where(rng.random(n) < SAME_SECOND_SHARE, 0, 1 + rng.exponential(MEAN_GAP_SECONDS, n).astype(np.int64))
    clock = np.cumsum(np.maximum(gaps, replays))
    second = session_start[session] + clock - clock[first_row][session]
    return SimulatedRows(user, second, item[group_start(~replays)], positive, rng.random(n) < explicit_share)


def _sessions(spec: FeedSpec, users: SimulatedUsers, rng: np.random.Generator) -> tuple[IntArray, IntArray, IntArray]:
    """Each session's user, starting second and number of rows, in order of user and time."""
    usual_sessions = max(1, round(spec.rows_per_user / SESSION_ROWS))
    n_sessions = np.maximum(1, np.round(usual_sessions * rng.uniform(0.7, 1.3, spec.users))).astype(np.int64)
    user = np.repeat(np.arange(spec.users), n_sessions)
    n = len(user)
    habitual_hour = users.peak_hour[user] + rng.normal(0, RHYTHM_SPREAD_HOURS, n)
    hour = np.where(np.isnan(habitual_hour), rng.uniform(0, 24, n), habitual_hour) % 24
    start = rng.integers(spec.days, size=n) * DAY + (hour * 3600).astype(np.int64)
    rows = 1 + rng.poisson((spec.rows_per_user / usual_sessions - 1) * rng.gamma(5, 1 / 5, n))
    return user, start[np.lexsort((start, user))], rows


def _other_topics(catalogue: SimulatedCatalogue, is_explorer: BoolArray, rng: np.random.Generator) -> IntArray:
    """The topic of each row that serves no interest: by popularity or, for an explorer, uniform."""
    n, n_topics = len(is_explorer), len(catalogue.popularity)
    popular = np.searchsorted(np.cumsum(catalogue.popularity), rng.random(n)).clip(max=n_topics - 1)
    return np.where(is_explorer, rng.integers(n_topics, size=n), popular)
