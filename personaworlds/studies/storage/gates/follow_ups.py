"""Features of whether a request follows up an earlier one. One-offs repeat subjects too, but with no call-back."""

import math
from collections import deque
from datetime import timedelta

import numpy as np

from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.studies.storage.gates.lda import SubjectProjection
from personaworlds.transforms.arrays import FloatArray

# How many requests back a project's last chat is looked for.
LOOK_BACK = 40
N_FEATURES = 8


class FollowUpFeatures:
    def __init__(self, subjects: SubjectProjection) -> None:
        self._subjects = subjects
        self._earlier: deque[tuple[EncodedChat, FloatArray]] = deque(maxlen=LOOK_BACK)

    def extract(self, chat: EncodedChat) -> FloatArray:
        """A row of features for each of the latest requests, the oldest first."""
        summary = self._subjects.summary(chat)
        rows = [[summary @ other, *_pair_features(earlier, chat)] for earlier, other in self._earlier]
        self._earlier.append((chat, summary))
        return np.array(rows).reshape(-1, N_FEATURES)


def _pair_features(earlier: EncodedChat, later: EncodedChat) -> list[float]:
    """An echo is an n-gram that the user said then and only the assistant says now. `fsum` ignores set order."""
    echoes = [later.assistant_only[term] for term in earlier.opening.keys() & later.assistant_only.keys()]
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
