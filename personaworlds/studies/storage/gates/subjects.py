"""What a chat is about. A sum of word vectors also holds greetings, asides and tone, which this leaves out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from personaworlds.studies.storage.gates.gists import Gist
from personaworlds.studies.storage.gates.logistic import Floats

AXES = 48
# Keeps the spread within subjects invertible when there are few chats. Vectors have length 1.
RIDGE = 1e-4
# Fewer than one pair in a hundred of summaries on different subjects has this cosine.
SAME_SUBJECT = 0.5


@dataclass(frozen=True)
class Subjects:
    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, gists: list[Gist], subjects: ArrayLike) -> Self:
        """Linear discriminant analysis: the directions in which subjects differ most, and chats on one least."""
        vectors = np.array([gist.vector for gist in gists], np.float64)
        numbers = np.unique(subjects, return_inverse=True)[1]
        means = np.array([vectors[numbers == number].mean(axis=0) for number in range(numbers.max() + 1)])[numbers]
        centre = vectors.mean(axis=0)
        between, within = (rows.T @ rows / len(rows) for rows in (means - centre, vectors - means))
        return cls(centre, linalg.eigh(between, within + RIDGE * np.eye(len(centre)))[1][:, -AXES:])

    def summary(self, gist: Gist) -> Floats:
        """At length 1."""
        summary = (gist.vector - self.centre) @ self.axes
        return summary / max(float(np.linalg.norm(summary)), 1e-9)
