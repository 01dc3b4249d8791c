"""The features of `greedy`, `context` and `structure` in their embedding forms, and of the `length` control."""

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
        summary = self._subjects.summary(chat)
        features = np.r_[super().extract(chat), _max_cosine_features(summary, self._recent)]
        self._recent.append(summary)
        return features


class StructureFeatures(ContextFeatures):
    """Adds its highest cosine with the note's projects, and with the note's one-offs."""

    def __init__(self, subjects: SubjectProjection) -> None:
        super().__init__(subjects)
        self._clusters: list[list[FloatArray]] = []
        self._unnoted: list[FloatArray] = []
        self._projects: list[FloatArray] = []
        self._one_offs: list[FloatArray] = []

    def extract(self, chat: EncodedChat) -> FloatArray:
        if len(self._unnoted) == CHATS_PER_REVISION:
            self._revise()
        summary = self._subjects.summary(chat)
        self._unnoted.append(summary)
        to_note = [_max_cosine_features(summary, part) for part in (self._projects, self._one_offs)]
        return np.concatenate([super().extract(chat), *to_note])

    def _revise(self) -> None:
        """A chat joins the cluster whose latest chat is nearest, or starts one. A cluster of several is a project."""
        for summary in self._unnoted:
            cosines = [cluster[-1] @ summary for cluster in self._clusters]
            if max(cosines, default=0) >= SAME_SUBJECT:
                self._clusters[np.argmax(cosines)].append(summary)
            else:
                self._clusters.append([summary])
        self._unnoted.clear()
        self._projects = [cluster[-1] for cluster in self._clusters if len(cluster) > 1]
        self._one_offs = [cluster[-1] for cluster in self._clusters if len(cluster) == 1]


def _max_cosine_features(summary: FloatArray, others: Iterable[FloatArray]) -> FloatArray:
    return (max((other @ summary for other in others), default=0) >= COSINE_BINS).astype(np.float64)
