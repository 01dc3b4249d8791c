"""Which words and pairs of words mark a chat that is worth keeping, whoever the user is."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from personaworlds.studies.storage.gates.gists import Gist
from personaworlds.studies.storage.gates.logistic import Logistic

FEWEST_CHATS = 10
# There are more phrases than chats.
PENALTY = 10.0


@dataclass(frozen=True)
class Phrases:
    weights: dict[str, float]

    @classmethod
    def fit(cls, gists: list[Gist], worth_keeping: ArrayLike) -> Self:
        used = [_phrases(gist) for gist in gists]
        counts = Counter(phrase for row in used for phrase in row)
        columns = {phrase: at for at, phrase in enumerate(p for p, n in counts.items() if n >= FEWEST_CHATS)}
        rows = [[columns[phrase] for phrase in row if phrase in columns] for row in used]
        places, starts = np.array([at for row in rows for at in row], np.int64), np.cumsum([0, *map(len, rows)])
        marks = sparse.csr_array((np.ones(len(places)), places, starts), shape=(len(rows), len(columns)))
        weights = Logistic.fit(marks, worth_keeping, penalty=PENALTY).weights
        return cls(dict(zip(columns, (weights[:, 1] - weights[:, 0]).tolist(), strict=True)))

    def log_odds(self, gist: Gist) -> float:
        """Up to a constant."""
        return sum(self.weights.get(phrase, 0.0) for phrase in _phrases(gist))


def _phrases(gist: Gist) -> list[str]:
    return [*gist.opening, *(f"assistant: {term}" for term in gist.unprompted)]
