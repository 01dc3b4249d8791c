"""Features for the embedding forms of the `greedy`, `context` and `structure` gates, and for the `length` control."""

from collections import deque
from collections.abc import Iterable
from typing import Protocol

import numpy as np

from personaworlds.studies.storage.gates.base import CHATS_PER_REVISION, RECENT_CHATS
from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.studies.storage.gates.subject_projection import SAME_SUBJECT, SubjectProjection
from personaworlds.transforms.arrays import FloatArray

# A binary feature per threshold, so that any dependence on a length or a cosine can be learnt.
TURN_BINS = np.arange(2, 9)
CHARACTER_BINS = np.arange(100, 1001, 100)
COSINE_BINS = np.arange(0.1, 1, 0.1)


class FeatureExtractor(Protocol):
    def extract(self, chat: EncodedChat) -> FloatArray:
        """The features of one user's next chat. The extractor may keep state for the later ones."""


class LengthFeatures:
    def extract(self, chat: EncodedChat) -> FloatArray:
        return np.r_[chat.turns >= TURN_BINS, chat.characters >= CHARACTER_BINS].astype(np.float64)


class GreedyFeatures:
    def extract(self, chat: EncodedChat) -> FloatArray:
        return np.r_[chat.vector, chat.with_companion].astype(np.float64)


class ContextFeatures(GreedyFeatures):
    """Adds the chat's highest cosine with the last few chats."""

    def __init__(self, subjects: SubjectProjection) -> None:
        self._subjects = subjects
        self._recent: deque[FloatArray] = deque(maxlen=RECENT_CHATS)

    def extract(self, chat: EncodedChat) -> FloatArray:
        vector = self._subjects.subject_vector(chat)
        features = np.r_[super().extract(chat), _max_cosine_features(vector, self._recent)]
        self._recent.append(vector)
        return features


class StructureFeatures(ContextFeatures):
    """Adds the chat's highest cosines with the projects and with the one-offs in a note that clusters earlier chats."""

    def __init__(self, subjects: SubjectProjection) -> None:
        super().__init__(subjects)
        self._clusters: list[list[FloatArray]] = []
        self._unnoted: list[FloatArray] = []
        self._projects: list[FloatArray] = []
        self._one_offs: list[FloatArray] = []

    def extract(self, chat: EncodedChat) -> FloatArray:
        if len(self._unnoted) == CHATS_PER_REVISION:
            self._revise()
        vector = self._subjects.subject_vector(chat)
        self._unnoted.append(vector)
        to_note = [_max_cosine_features(vector, part) for part in (self._projects, self._one_offs)]
        return np.concatenate([super().extract(chat), *to_note])

    def _revise(self) -> None:
        """Adds each new chat to the cluster whose latest chat is nearest, or starts one. Two make a project."""
        for vector in self._unnoted:
            cosines = [cluster[-1] @ vector for cluster in self._clusters]
            if max(cosines, default=0) >= SAME_SUBJECT:
                self._clusters[np.argmax(cosines)].append(vector)
            else:
                self._clusters.append([vector])
        self._unnoted.clear()
        self._projects = [cluster[-1] for cluster in self._clusters if len(cluster) > 1]
        self._one_offs = [cluster[-1] for cluster in self._clusters if len(cluster) == 1]


def _max_cosine_features(vector: FloatArray, others: Iterable[FloatArray]) -> FloatArray:
    return (max((other @ vector for other in others), default=0) >= COSINE_BINS).astype(np.float64)
