"""Features for the online gate, which learns a user's habits from which of their past requests were followed up."""

import math
from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from scipy import special

from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.studies.storage.gates.classifier import LogisticModel, NgramModel
from personaworlds.studies.storage.gates.habits import needs_memory
from personaworlds.studies.storage.gates.subject_projection import SubjectProjection
from personaworlds.transforms.arrays import FloatArray

FEATURE_GROUPS = ("kind", "phrases", "kind", "phrases", "first phrases", "thread", "habits", "steady habits")
"""The group of each feature of `OnlineFeatures.extract`: two for a companion chat, then those for a request."""

# Habits are learnt from this many requests, which bounds the work and allows further shifts in a long history.
MAX_REQUESTS = 100
# Probabilities are clipped to this, so that no feature's log odds are extreme.
MAX_PROBABILITY = 0.999

# How many requests back a project's last chat is looked for.
LOOK_BACK = 40
N_FOLLOW_UP_FEATURES = 8


@dataclass(frozen=True)
class OnlineGateModel:
    """What is learnt from other users, and is the same for everyone."""

    subjects: SubjectProjection
    phrases: NgramModel
    first_phrases: NgramModel
    """Like `phrases`, but fitted on first requests only."""
    follow_up: LogisticModel
    """Predicts from `FollowUpFeatures` whether a request follows up an earlier one."""
    areas: LogisticModel
    """Predicts the area from a chat's subject vector. The last class is for subjects that are never a project."""
    waits: FloatArray
    """The seconds from a project's first chat to its second, sorted."""


@dataclass
class _PastRequest:
    ts: datetime
    begun: FloatArray
    """For each area, the probability that it was a first request there."""
    followed: float = 0.0
    """The probability that a later request follows it up."""


class OnlineFeatures:
    def __init__(self, model: OnlineGateModel) -> None:
        self._model, self._follow_ups = model, FollowUpFeatures(model.subjects)
        self._requests: deque[_PastRequest] = deque(maxlen=MAX_REQUESTS)

    def extract(self, chat: EncodedChat) -> FloatArray:
        """The chat's features. First phrases and habits are weighted by the probability that it is a first request."""
        phrases = self._model.phrases.log_odds(chat)
        if chat.with_companion:
            return np.array([1, phrases, 0, 0, 0, 0, 0, 0])
        follow_up = self._follow_up_probability(chat)
        areas = self._model.areas.probabilities(self._model.subjects.subject_vector(chat))[:-1]
        habits = [_log_odds(float(areas @ needs)) for needs in self._habits(chat.ts, len(areas))]
        first, *habits = (1 - follow_up) * np.array([self._model.first_phrases.log_odds(chat), *habits])
        self._requests.append(_PastRequest(chat.ts, (1 - follow_up) * areas))
        return np.array([0, 0, areas.sum(), phrases, first, follow_up, *habits])

    def _follow_up_probability(self, chat: EncodedChat) -> float:
        """The probability that a request follows up any earlier one."""
        odds = self._model.follow_up.log_odds(self._follow_ups.extract(chat))
        from_none, *from_each = special.softmax(np.r_[0, odds])
        for request, probability in zip(reversed(self._requests), reversed(from_each), strict=False):
            request.followed = max(request.followed, probability)
        return float(1 - from_none)

    def _habits(self, now: datetime, n_areas: int) -> tuple[FloatArray, FloatArray]:
        """The probability that each area needs memory, with and without a possible shift in habits."""
        waited = [(now - request.ts).total_seconds() for request in self._requests]
        # The longer a request goes without a follow-up, the likelier it is a one-off.
        still_to_come = 1 - np.searchsorted(self._model.waits, waited) / (len(self._model.waits) + 1)
        followed = np.array([request.followed for request in self._requests])
        projects = followed + (1 - followed) * still_to_come / (1 + still_to_come)
        begun = np.array([request.begun for request in self._requests]).reshape(-1, n_areas)
        return needs_memory(begun, projects), needs_memory(begun, projects, shift_rate=0)


def _log_odds(probability: float) -> float:
    return float(special.logit(np.clip(probability, 1 - MAX_PROBABILITY, MAX_PROBABILITY)))


class FollowUpFeatures:
    """Features to tell whether a request follows up an earlier one. One-offs repeat subjects, but never refer back."""

    def __init__(self, subjects: SubjectProjection) -> None:
        self._subjects = subjects
        self._earlier: deque[tuple[EncodedChat, FloatArray]] = deque(maxlen=LOOK_BACK)

    def extract(self, chat: EncodedChat) -> FloatArray:
        """A row of features for each of the latest requests, the oldest first."""
        vector = self._subjects.subject_vector(chat)
        rows = [[vector @ other, *_pair_features(earlier, chat)] for earlier, other in self._earlier]
        self._earlier.append((chat, vector))
        return np.array(rows).reshape(-1, N_FOLLOW_UP_FEATURES)


def _pair_features(earlier: EncodedChat, later: EncodedChat) -> list[float]:
    """Compares two requests. An echo is an n-gram that the user said in `earlier` and only the assistant in `later`."""
    echoes = [later.assistant_only[term] for term in earlier.opening.keys() & later.assistant_only.keys()]
    shared = earlier.opening.keys() & later.opening.keys()
    weeks = (later.ts - earlier.ts) / timedelta(weeks=1)
    return [  # `fsum` gives the same result in any order of a set.
        float(earlier.vector @ later.vector),
        math.fsum(earlier.opening[term] * later.opening[term] for term in shared),
        math.log1p(math.fsum(echoes)),
        math.log1p(max(echoes, default=0)),
        math.log1p(len(echoes)),
        weeks,
        math.sqrt(weeks),
    ]
