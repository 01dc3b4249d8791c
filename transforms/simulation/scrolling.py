"""Simulated users scroll: sessions, then a topic, an item and a response for each row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.simulation.catalogue import Catalogue
from personaworlds.transforms.simulation.people import MOTIVE_SLOTS, MOTIVES, SLOTS, People
from personaworlds.transforms.simulation.spec import FeedSpec

DAY = 86_400
SESSION_ROWS = 16
# The spread of a session's mood in log-odds. It is why signals come in runs.
MOOD_SPREAD = 1.2
RHYTHM_SPREAD_HOURS = 2.0
SAME_SECOND_SHARE, MEAN_GAP_SECONDS = 0.25, 35
REPLAY_SHARE = 0.02
EXPLICIT_NEGATIVE_SHARE = 0.01
# Under a motive: the part of the rows that have its flavour, and of an identity's positives that are given openly.
FLAVOURED_SHARE, ANCHOR_EXPLICIT_SHARE = 0.5, 0.35


@dataclass(frozen=True)
class Rows:
    user: IntArray
    second: IntArray
    """From the start of the feed."""
    item: IntArray
    positive: BoolArray
    explicit: BoolArray


def scroll(spec: FeedSpec, catalogue: Catalogue, people: People, rng: np.random.Generator) -> Rows:
    session_user, session_start, session_rows = _sessions(spec, people, rng)
    session = np.repeat(np.arange(len(session_user)), session_rows)
    user, n = session_user[session], len(session)
    first_row = np.cumsum(session_rows) - session_rows
    opens = np.arange(n) == first_row[session]

    effects = people.tastes.effect_at(session_user, session_start / (spec.days * DAY))
    topic = _served_topics(catalogue, people, people.tastes.share[session_user] * (effects != 0), session, user, rng)
    stays = ~opens & (rng.random(n) < spec.topic_run)
    topic = _carry(topic, stays)
    effect, motivated = np.zeros(n), np.zeros(n, dtype=bool)
    for slot in range(SLOTS):
        on_topic = np.flatnonzero(topic == people.tastes.topic[:, slot][user])
        effect[on_topic] = effects[session[on_topic], slot]
        motivated[on_topic] = slot < MOTIVE_SLOTS
    motive = np.where(motivated, people.motive[user], -1)

    flavoured = (motive < len(catalogue.vocabulary.flavours)) & (rng.random(n) < FLAVOURED_SHARE)
    item = catalogue.pick(topic, np.where(flavoured, motive, -1), rng)
    mood = people.mood[session_user] + rng.normal(0, MOOD_SPREAD, len(session_user))
    positive = rng.random(n) < expit(mood[session] + effect)
    explicit_share = np.select(
        [~positive, motive == MOTIVES.index("private_hobby"), motive == MOTIVES.index("identity_anchor")],
        [np.full(n, share) for share in (EXPLICIT_NEGATIVE_SHARE, 0, ANCHOR_EXPLICIT_SHARE)],
        people.explicit_share[user],
    )
    replays = stays & (rng.random(n) * spec.topic_run < REPLAY_SHARE)
    gaps = np.where(rng.random(n) < SAME_SECOND_SHARE, 0, 1 + rng.exponential(MEAN_GAP_SECONDS, n).astype(np.int64))
    clock = np.cumsum(np.maximum(gaps, replays))
    second = session_start[session] + clock - clock[first_row][session]
    return Rows(user, second, _carry(item, replays), positive, rng.random(n) < explicit_share)


def _sessions(spec: FeedSpec, people: People, rng: np.random.Generator) -> tuple[IntArray, IntArray, IntArray]:
    """Each session's user, starting second and number of rows, in order of user and time."""
    usual_sessions = max(1, round(spec.rows_per_user / SESSION_ROWS))
    n_sessions = np.maximum(1, np.round(usual_sessions * rng.uniform(0.7, 1.3, spec.users))).astype(np.int64)
    user = np.repeat(np.arange(spec.users), n_sessions)
    n = len(user)
    habitual_hour = people.peak_hour[user] + rng.normal(0, RHYTHM_SPREAD_HOURS, n)
    hour = np.where(np.isnan(habitual_hour), rng.uniform(0, 24, n), habitual_hour) % 24
    start = rng.integers(spec.days, size=n) * DAY + (hour * 3600).astype(np.int64)
    rows = 1 + rng.poisson((spec.rows_per_user / usual_sessions - 1) * rng.gamma(5, 1 / 5, n))
    return user, start[np.lexsort((start, user))], rows


def _served_topics(
    catalogue: Catalogue,
    people: People,
    shares: FloatArray,
    session: IntArray,
    user: IntArray,
    rng: np.random.Generator,
) -> IntArray:
    """A held taste for its share of the rows. The rest is what is popular or, for an explorer, anything at all."""
    n, n_topics = len(session), len(catalogue.popularity)
    popular = np.searchsorted(np.cumsum(catalogue.popularity), rng.random(n)).clip(max=n_topics - 1)
    other = np.where(people.explorer[user], rng.integers(n_topics, size=n), popular)
    spin, slot = rng.random(n), np.zeros(n, dtype=np.int64)
    for edge in np.cumsum(shares, axis=1).T:
        slot += spin >= edge[session]
    return np.where(slot < SLOTS, people.tastes.topic[user, slot.clip(max=SLOTS - 1)], other)


def _carry(values: IntArray, repeats: BoolArray) -> IntArray:
    """Where `repeats`, the value of the row before."""
    return values[np.maximum.accumulate(np.where(repeats, 0, np.arange(len(values))))]
