"""Our own gate. It labels a user's earlier matters by whether they came back, and learns their habits from that."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from scipy import special

from personaworlds.studies.storage.gates.gists import Gist
from personaworlds.studies.storage.gates.habits import needs_memory
from personaworlds.studies.storage.gates.logistic import Floats, Logistic
from personaworlds.studies.storage.gates.phrases import Phrases
from personaworlds.studies.storage.gates.subjects import Subjects
from personaworlds.studies.storage.gates.threads import Threads

SOURCES = ("kind", "phrases", "kind", "phrases", "first phrases", "thread", "habits", "steady habits")
"""What each cue of `OnlineCues.see` rests on: two for the companion, then those for a request."""

# Habits are learnt from this many requests, which bounds the work and lets a long life shift again.
REMEMBERED = 100
# No one cue is ever surer than this.
SUREST = 0.999


@dataclass(frozen=True)
class OnlineGateModel:
    """What is learnt from other users, and is the same for everyone."""

    subjects: Subjects
    phrases: Phrases
    first_phrases: Phrases
    """Of the requests that begin a matter."""
    carries_on: Logistic
    """From the cues of `Threads`."""
    areas: Logistic
    """From a summary. The last class is for subjects that are never a project."""
    waits: Floats
    """The seconds from a project's first chat to its second, sorted."""


@dataclass
class _Request:
    ts: datetime
    begun: Floats
    """The chance that it began a matter, in each area."""
    followed: float = 0.0
    """The chance that a later request carries on from it."""


class OnlineCues:
    def __init__(self, lore: OnlineGateModel) -> None:
        self._lore, self._threads = lore, Threads(lore.subjects)
        self._requests: deque[_Request] = deque(maxlen=REMEMBERED)

    def see(self, gist: Gist) -> Floats:
        """First-chat phrases and habits count only as far as the request begins a matter."""
        phrases = self._lore.phrases.log_odds(gist)
        if gist.with_companion:
            return np.array([1, phrases, 0, 0, 0, 0, 0, 0])
        carries_on = self._follow(gist)
        areas = self._lore.areas.chances(self._lore.subjects.summary(gist))[:-1]
        habits = [_log_odds(float(areas @ needs)) for needs in self._habits(gist.ts, len(areas))]
        first, *habits = (1 - carries_on) * np.array([self._lore.first_phrases.log_odds(gist), *habits])
        self._requests.append(_Request(gist.ts, (1 - carries_on) * areas))
        return np.array([0, 0, areas.sum(), phrases, first, carries_on, *habits])

    def _follow(self, gist: Gist) -> float:
        """The chance that a request carries on from any earlier one."""
        odds = self._lore.carries_on.log_odds(self._threads.see(gist))
        from_none, *from_each = special.softmax(np.r_[0, odds])
        for request, chance in zip(reversed(self._requests), reversed(from_each), strict=False):
            request.followed = max(request.followed, chance)
        return float(1 - from_none)

    def _habits(self, now: datetime, n_areas: int) -> tuple[Floats, Floats]:
        """With a shift allowed for, and without. The longer a matter goes without a sequel, the likelier a one-off."""
        waited = [(now - request.ts).total_seconds() for request in self._requests]
        still_to_come = 1 - np.searchsorted(self._lore.waits, waited) / (len(self._lore.waits) + 1)
        followed = np.array([request.followed for request in self._requests])
        projects = followed + (1 - followed) * still_to_come / (1 + still_to_come)
        begun = np.array([request.begun for request in self._requests]).reshape(-1, n_areas)
        return needs_memory(begun, projects), needs_memory(begun, projects, shift_rate=0)


def _log_odds(chance: float) -> float:
    return float(special.logit(np.clip(chance, 1 - SUREST, SUREST)))
