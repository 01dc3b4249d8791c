"""Linear discriminant analysis of chats by subject. Projecting on its axes drops greetings, asides and tone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.transforms.arrays import FloatArray

N_COMPONENTS = 48
# Keeps the covariance within subjects invertible when there are few chats. Vectors have length 1.
RIDGE = 1e-4
# Fewer than one in a hundred pairs of chats on different subjects reach this cosine.
SAME_SUBJECT = 0.5


class RidgeCovariance(BaseEstimator):
    def fit(self, vectors: FloatArray) -> Self:
        self.covariance_ = np.cov(vectors, rowvar=False, bias=True) + RIDGE * np.eye(vectors.shape[1])
        return self


@dataclass(frozen=True)
class SubjectProjection:
    centre: FloatArray
    axes: FloatArray

    @classmethod
    def fit(cls, chats: list[EncodedChat], subjects: ArrayLike) -> Self:
        vectors = np.array([chat.vector for chat in chats], np.float64)
        lda = LinearDiscriminantAnalysis(solver="eigen", covariance_estimator=RidgeCovariance())
        # scikit-learn needs more rows than subjects. Giving each row twice changes no covariance.
        with np.errstate(invalid="ignore", divide="ignore"):  # A single subject leaves no variance to explain.
            lda.fit(vectors.repeat(2, axis=0), np.repeat(subjects, 2))
        return cls(vectors.mean(axis=0), lda.scalings_[:, :N_COMPONENTS])

    def subject_vector(self, chat: EncodedChat) -> FloatArray:
        """The chat's projection, scaled to length 1. It stands in for the written summary that an LLM gate uses."""
        projected = (chat.vector - self.centre) @ self.axes
        return projected / max(float(np.linalg.norm(projected)), 1e-9)
