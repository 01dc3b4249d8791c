"""Logistic regression, for two classes or more."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, sparse, special

Floats = NDArray[np.float64]

# It bounds the work: a fit need not converge to rank chats well.
MOST_STEPS = 150


@dataclass(frozen=True)
class Logistic:
    weights: Floats
    """A row for each cue, and a column for each class."""
    bias: Floats

    @classmethod
    def fit(cls, cues: Floats | sparse.csr_array, labels: ArrayLike, classes: int = 2, penalty: float = 0.1) -> Self:
        """The bias is penalized too, so that a class with no example is unlikely and not impossible."""
        wanted = np.eye(classes)[np.asarray(labels, np.int64)]

        def loss(flat: Floats) -> tuple[float, Floats]:
            table = flat.reshape(-1, classes)
            logs = special.log_softmax(cues @ table[:-1] + table[-1], axis=1)
            errors = np.exp(logs) - wanted
            slope = np.vstack([cues.T @ errors, errors.sum(axis=0)]).ravel()
            return -(logs * wanted).sum() + penalty * (flat @ flat) / 2, slope + penalty * flat

        start = np.zeros((cues.shape[1] + 1) * classes)
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS})
        table = best.x.reshape(-1, classes)
        return cls(table[:-1], table[-1])

    def chances(self, cues: Floats) -> Floats:
        """Of each class, in the last axis."""
        return special.softmax(cues @ self.weights + self.bias, axis=-1)

    def log_odds(self, cues: Floats | sparse.csr_array) -> Floats:
        """Of the second class against the first."""
        return cues @ (self.weights[:, 1] - self.weights[:, 0]) + (self.bias[1] - self.bias[0])
