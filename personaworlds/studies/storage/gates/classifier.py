"""L2-regularized logistic regression, for two classes or more, and an n-gram classifier that uses it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MultiLabelBinarizer

from personaworlds.studies.storage.gates.chat_encoder import EncodedChat
from personaworlds.transforms.arrays import FloatArray

MIN_NGRAM_CHATS = 10
# The L2 penalty is strong because there are more n-grams than chats.
NGRAM_L2 = 10.0


@dataclass(frozen=True)
class LogisticModel:
    """The fitted coefficients. Gates predict one chat at a time, where scikit-learn's input checks are slow."""

    weights: FloatArray
    """A row for each feature, and a column for each class, or a single column for two classes."""
    bias: FloatArray

    @classmethod
    def fit(cls, features: FloatArray | sparse.csr_array, labels: ArrayLike, classes: int = 2, l2: float = 0.1) -> Self:
        """Fits with the penalty `l2` on the weights and on the bias too, so an unseen class keeps a probability."""
        with_bias = sparse.hstack([sparse.csr_array(features), np.ones((features.shape[0], 1))])
        # scikit-learn needs an example of every class. A row of zeros is one that does not affect the fit.
        x = sparse.vstack([with_bias, sparse.csr_array((classes, with_bias.shape[1]))], format="csr")
        y = np.r_[np.asarray(labels, np.int64), np.arange(classes)]
        # With two classes it fits the difference of their weights, which halves the penalty.
        regression = LogisticRegression(C=(2 if classes == 2 else 1) / l2, fit_intercept=False, tol=1e-6, max_iter=5000)
        coefficients = regression.fit(x, y).coef_.T
        return cls(coefficients[:-1], coefficients[-1])

    def probabilities(self, features: FloatArray) -> FloatArray:
        """For more than two classes: the probability of each."""
        return special.softmax(features @ self.weights + self.bias, axis=-1)

    def log_odds(self, features: FloatArray) -> FloatArray:
        """For two classes: the log odds of the second."""
        return features @ self.weights[:, 0] + self.bias[0]


@dataclass(frozen=True)
class NgramModel:
    """A bag-of-n-grams classifier of whether a chat is worth keeping, shared by all users."""

    weights: dict[str, float]

    @classmethod
    def fit(cls, chats: list[EncodedChat], worth_keeping: ArrayLike) -> Self:
        used = [_ngrams(chat) for chat in chats]
        counts = Counter(ngram for row in used for ngram in row)
        columns = [ngram for ngram, n in counts.items() if n >= MIN_NGRAM_CHATS]
        rows = [[ngram for ngram in row if counts[ngram] >= MIN_NGRAM_CHATS] for row in used]
        matrix = MultiLabelBinarizer(classes=columns, sparse_output=True).fit_transform(rows)
        weights = LogisticModel.fit(matrix, worth_keeping, l2=NGRAM_L2).weights
        return cls(dict(zip(columns, weights[:, 0].tolist(), strict=True)))

    def log_odds(self, chat: EncodedChat) -> float:
        """The log odds that the chat is worth keeping, up to an added constant."""
        return sum(self.weights.get(ngram, 0.0) for ngram in _ngrams(chat))


def _ngrams(chat: EncodedChat) -> list[str]:
    return [*chat.opening, *(f"assistant: {term}" for term in chat.assistant_only)]
