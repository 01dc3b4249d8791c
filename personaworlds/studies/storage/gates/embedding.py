"""The embedding forms of `greedy`, `context` and `structure`, and a control that sees only a chat's length."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from personaworlds.studies.storage.gates import CHATS_PER_REVISION, RECENT_CHATS
from personaworlds.studies.storage.gates.gists import Gist
from personaworlds.studies.storage.gates.logistic import Floats
from personaworlds.studies.storage.gates.subjects import SAME_SUBJECT, Subjects

# A cue for each band, so that any shape of dependence can be learnt: on length, and on a cosine.
TURN_BANDS = np.arange(2, 9)
CHARACTER_BANDS = np.arange(100, 1001, 100)
COSINE_BANDS = np.arange(0.1, 1, 0.1)


class LengthCues:
    def see(self, gist: Gist) -> Floats:
        return np.r_[gist.turns >= TURN_BANDS, gist.characters >= CHARACTER_BANDS].astype(np.float64)


class GreedyCues:
    def see(self, gist: Gist) -> Floats:
        return np.r_[gist.vector, gist.with_companion].astype(np.float64)


class ContextCues(GreedyCues):
    """Also how near the chat is to the nearest of the last few."""

    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        self._recent: deque[Floats] = deque(maxlen=RECENT_CHATS)

    def see(self, gist: Gist) -> Floats:
        summary = self._subjects.summary(gist)
        cues = np.r_[super().see(gist), _nearness(summary, self._recent)]
        self._recent.append(summary)
        return cues


class StructureCues(ContextCues):
    """Also how near it is to the nearest project in the note, and to the nearest one-off."""

    def __init__(self, subjects: Subjects) -> None:
        super().__init__(subjects)
        self._matters: list[list[Floats]] = []
        self._unnoted: list[Floats] = []
        self._projects: list[Floats] = []
        self._one_offs: list[Floats] = []

    def see(self, gist: Gist) -> Floats:
        if len(self._unnoted) == CHATS_PER_REVISION:
            self._revise()
        summary = self._subjects.summary(gist)
        self._unnoted.append(summary)
        return np.r_[super().see(gist), _nearness(summary, self._projects), _nearness(summary, self._one_offs)]

    def _revise(self) -> None:
        """A chat joins the matter whose latest chat is nearest, or begins one. One that comes back is a project."""
        for summary in self._unnoted:
            cosines = [matter[-1] @ summary for matter in self._matters]
            if max(cosines, default=0) >= SAME_SUBJECT:
                self._matters[np.argmax(cosines)].append(summary)
            else:
                self._matters.append([summary])
        self._unnoted.clear()
        self._projects = [matter[-1] for matter in self._matters if len(matter) > 1]
        self._one_offs = [matter[-1] for matter in self._matters if len(matter) == 1]


def _nearness(summary: Floats, others: Iterable[Floats]) -> Floats:
    return (max((other @ summary for other in others), default=0) >= COSINE_BANDS).astype(np.float64)
