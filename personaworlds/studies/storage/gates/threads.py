"""Whether a request carries on from an earlier one. One-offs return to a subject too, but are answered afresh."""

import math
from collections import deque
from datetime import timedelta

import numpy as np

from personaworlds.studies.storage.gates.gists import Gist
from personaworlds.studies.storage.gates.logistic import Floats
from personaworlds.studies.storage.gates.subjects import Subjects

# How many requests back a project's last chat is looked for.
LOOK_BACK = 40
N_CUES = 8


class Threads:
    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        self._earlier: deque[tuple[Gist, Floats]] = deque(maxlen=LOOK_BACK)

    def see(self, gist: Gist) -> Floats:
        """A row of cues for each of the latest requests, the oldest first."""
        summary = self._subjects.summary(gist)
        rows = [[summary @ other, *_ties(earlier, gist)] for earlier, other in self._earlier]
        self._earlier.append((gist, summary))
        return np.array(rows).reshape(-1, N_CUES)


def _ties(earlier: Gist, later: Gist) -> list[float]:
    """An echo is what the user said then, and only the assistant says now. Sums are exact, as sets have no order."""
    echoes = [later.unprompted[term] for term in earlier.opening.keys() & later.unprompted.keys()]
    shared = earlier.opening.keys() & later.opening.keys()
    weeks = (later.ts - earlier.ts) / timedelta(weeks=1)
    return [
        float(earlier.vector @ later.vector),
        math.fsum(earlier.opening[term] * later.opening[term] for term in shared),
        math.log1p(math.fsum(echoes)),
        math.log1p(max(echoes, default=0)),
        math.log1p(len(echoes)),
        weeks,
        math.sqrt(weeks),
    ]
