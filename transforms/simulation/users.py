"""Draws the simulated users' ground truth: interests that change over time, habits and motives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from personaworlds.schemas.vocabulary import Dynamics
from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.simulation.catalogue import SimulatedCatalogue
from personaworlds.transforms.simulation.spec import FeedSpec

# The range of an interest's share of the feed, and what a like and a dislike add to the log-odds of a positive.
SHARE, LIKE, DISLIKE = (0.04, 0.10), 1.2, -3.0
# A burst's length as a fraction of the feed's span, and the factor on its share of the feed.
BURST_LENGTH, BURST_FACTOR = 0.14, 2.5

# Each user has a row of slots for interests: first the steady likes, then those that change, then the dislikes.
STEADY, CHANGING, DISLIKED = slice(0, 6), slice(6, 8), slice(8, 10)
SLOTS = DISLIKED.stop
CHANGES = (Dynamics.EMERGING, Dynamics.DIMINISHING, Dynamics.BURSTING, Dynamics.VARIED, Dynamics.REVERSED)
CHANGE_SHARES = (0.22, 0.22, 0.16, 0.15, 0.25)
# The log-odds by which a user favours the topics under one parent tag, so that a build must tell such topics apart.
HOME_GROUP_LOG_ODDS = 2.0

RHYTHM_SHARE, EXPLORER_SHARE, LOYALIST_SHARE = 0.7, 0.15, 0.15
LOCAL_PEAK_HOURS, UTC_OFFSETS = (7.5, 12.5, 18, 21, 21, 23.5), (-8, -6, -5, -5, -3, 0, 1, 1, 3, 5.5, 8, 9, 10)
MOTIVES = ("intellectual_curiosity", "aspiration", "parasocial_attachment", "private_hobby", "identity_anchor")
MOTIVE_SHARE = 0.5
# How many of the steady likes a motive applies to.
MOTIVE_SLOTS = 2


@dataclass(frozen=True)
class PlantedInterests:
    """Matrices of users by slots. Times are fractions of the feed's span."""

    topic: IntArray
    share: FloatArray
    """Zero in an empty slot."""
    effect: FloatArray
    dynamics: NDArray[np.str_]
    start: FloatArray
    end: FloatArray
    pause_start: FloatArray
    pause_end: FloatArray
    turn: FloatArray
    """When the interest reverses; 1 for never."""

    def effect_at(self, user: IntArray, when: FloatArray) -> FloatArray:
        """Each slot's effect at these times: zero while the interest is not held."""
        when = when[:, None]
        paused = (self.pause_start[user] <= when) & (when < self.pause_end[user])
        held = (self.share[user] > 0) & (self.start[user] <= when) & (when < self.end[user]) & ~paused
        effect = self.effect[user]
        return np.where(held, np.where(when < self.turn[user], effect, LIKE + DISLIKE - effect), 0)


@dataclass(frozen=True)
class SimulatedUsers:
    tastes: PlantedInterests
    baseline: FloatArray
    """The usual log-odds of a positive."""
    explicit_share: FloatArray
    """The share of their positives that are explicit."""
    peak_hour: FloatArray
    """In UTC; NaN for a user with no daily rhythm."""
    utc_offset: FloatArray
    explorer: BoolArray
    loyalist: BoolArray
    motive: IntArray
    """An index into `MOTIVES`, or -1."""


def draw_users(spec: FeedSpec, catalogue: SimulatedCatalogue, rng: np.random.Generator) -> SimulatedUsers:
    n = spec.users
    breadth = rng.random(n) if spec.tastes else np.full(n, 0.5)
    loyalist = breadth > 1 - LOYALIST_SHARE
    utc_offset = rng.choice(UTC_OFFSETS, n)
    peak_hour = (rng.choice(LOCAL_PEAK_HOURS, n) + rng.normal(0, 0.7, n) - utc_offset) % 24
    motive = np.where(spec.tastes & (rng.random(n) < MOTIVE_SHARE), rng.integers(len(MOTIVES), size=n), -1)
    # A private hobby is detectable only in a user who often gives explicit positives elsewhere.
    has_private_hobby = motive == MOTIVES.index("private_hobby")
    return SimulatedUsers(
        tastes=_draw_interests(spec, catalogue, loyalist, rng),
        baseline=rng.normal(0.2, 0.5, n),
        explicit_share=np.where(has_private_hobby, rng.uniform(0.1, 0.2, n), rng.uniform(0.02, 0.1, n)),
        peak_hour=np.where(rng.random(n) < RHYTHM_SHARE, peak_hour, np.nan),
        utc_offset=utc_offset,
        explorer=breadth < EXPLORER_SHARE,
        loyalist=loyalist,
        motive=motive,
    )


def _draw_interests(
    spec: FeedSpec, catalogue: SimulatedCatalogue, loyalist: BoolArray, rng: np.random.Generator
) -> PlantedInterests:
    shape = (spec.users, SLOTS)
    dynamics = np.full(shape, Dynamics.REINFORCED.value, dtype="U12")
    dynamics[:, CHANGING] = rng.choice([change.value for change in CHANGES], (spec.users, 2), p=CHANGE_SHARES)
    bursting, varied = dynamics == Dynamics.BURSTING, dynamics == Dynamics.VARIED
    reversing = dynamics == Dynamics.REVERSED

    filled = np.ones(shape, dtype=bool)
    n_steady = np.where(loyalist, STEADY.stop, rng.integers(2, 4, spec.users))
    filled[:, STEADY] = np.arange(STEADY.stop) < n_steady[:, None]
    filled[:, CHANGING.stop - 1] = ~loyalist & (rng.random(spec.users) < 0.6)
    filled[:, DISLIKED.stop - 1] = ~loyalist & (rng.random(spec.users) < 0.5)
    share = rng.uniform(*SHARE, shape)
    share[loyalist, STEADY] = rng.uniform(0.08, SHARE[1], (loyalist.sum(), STEADY.stop))
    disliked = (np.arange(SLOTS) >= DISLIKED.start) | (reversing & (rng.random(shape) < 0.3))

    middle, burst_start = rng.uniform(0.4, 0.6, shape), rng.uniform(0.1, 0.7, shape)
    return PlantedInterests(
        topic=_favourite_topics(spec.users, catalogue, rng),
        share=share * filled * spec.tastes * np.where(bursting, BURST_FACTOR, 1),
        effect=np.where(disliked, DISLIKE, LIKE),
        dynamics=dynamics,
        start=np.select([dynamics == Dynamics.EMERGING, bursting], [middle, burst_start], 0),
        end=np.select([dynamics == Dynamics.DIMINISHING, bursting], [middle, burst_start + BURST_LENGTH], 1),
        pause_start=np.where(varied, middle - 0.2, 0),
        pause_end=np.where(varied, middle + 0.2, 0),
        turn=np.where(reversing, middle, 1),
    )


def _favourite_topics(users: int, catalogue: SimulatedCatalogue, rng: np.random.Generator) -> IntArray:
    """Draws distinct topics for each user's slots, favouring popular ones and those of one home group."""
    at_home = catalogue.group == rng.choice(catalogue.group, users)[:, None]
    weight = np.sqrt(catalogue.popularity) * np.where(at_home, np.exp(HOME_GROUP_LOG_ODDS), 1)
    waits = rng.standard_exponential(weight.shape) / weight
    return rng.permuted(np.sort(np.argpartition(waits, SLOTS, axis=1)[:, :SLOTS], axis=1), axis=1)
