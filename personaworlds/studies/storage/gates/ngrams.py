"""A bag-of-n-grams classifier of whether a chat is worth keeping, shared by all users."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.studies.storage.gates.logistic import LogisticModel

MIN_CHATS = 10
# It is strong because there are more n-grams than chats.
L2 = 10.0


@dataclass(frozen=True)
class NgramModel:
    weights: dict[str, float]

    @classmethod
    def fit(cls, chats: list[EncodedChat], worth_keeping: ArrayLike) -> Self:
        used = [_ngrams(chat) for chat in chats]
        counts = Counter(ngram for row in used for ngram in row)
        columns = {ngram: at for at, ngram in enumerate(gram for gram, n in counts.items() if n >= MIN_CHATS)}
        rows = [[columns[ngram] for ngram in row if ngram in columns] for row in used]
        indices, row_starts = np.array([at for row in rows for at in row], np.int64), np.cumsum([0, *map(len, rows)])
        matrix = sparse.csr_array((np.ones(len(indices)), indices, row_starts), shape=(len(rows), len(columns)))
        weights = LogisticModel.fit(matrix, worth_keeping, l2=L2).weights
        return cls(dict(zip(columns, weights[:, 0].tolist(), strict=True)))

    def log_odds(self, chat: EncodedChat) -> float:
        """Up to a constant."""
        return sum(self.weights.get(ngram, 0.0) for ngram in _ngrams(chat))


def _ngrams(chat: EncodedChat) -> list[str]:
    return [*chat.opening, *(f"assistant: {term}" for term in chat.assistant_only)]
