"""A user's affinity for each term, from their signals on the items that contain it."""

from collections import Counter, defaultdict

import numpy as np

from personaworlds.harness.history import Row
from personaworlds.harness.terms import terms_of_each
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.arrays import FloatArray

GRADES = {
    Signal.EXPLICIT_POSITIVE: 2,
    Signal.IMPLICIT_POSITIVE: 1,
    Signal.IMPLICIT_NEGATIVE: 0,
    Signal.EXPLICIT_NEGATIVE: -1,
}
# Each term starts with this many neutral signals, so that two positives by chance prove nothing.
PRIOR_COUNT = 4
# Half-lives, as shares of the history: logs span weeks or decades.
SHORT_HALF_LIFE, LONG_HALF_LIFE = 0.125, 1.0
# Two terms are related if they co-occur at least twice, and this many times as often as if they were independent.
MIN_LIFT = 5


class TermAffinity:
    def __init__(self) -> None:
        self._unindexed: list[Row] = []
        self._grades: list[int] = []
        self._terms: list[list[str]] = []
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._residuals = np.zeros(0)

    def observe(self, event: Row) -> None:
        if event["signal"] in GRADES and event["text"]:
            self._unindexed.append(event)

    def mean(self, term: str) -> float:
        """The time-decayed mean response to the term's items, in standard deviations from the user's mean."""
        residuals, weights = self._weighted_residuals(self._items_with(term), LONG_HALF_LIFE)
        return float(residuals @ weights / (weights.sum() + PRIOR_COUNT))

    def recent_z(self, term: str) -> float:
        """The z-score of the recent responses to the term and its related terms. It is negative for a dislike."""
        residuals, weights = self._weighted_residuals(self._related_items(term), SHORT_HALF_LIFE)
        return float(residuals @ weights / np.sqrt(weights @ weights + PRIOR_COUNT))

    def item_share(self, term: str) -> float:
        return len(self._items_with(term)) / max(len(self._grades), 1)

    def _items_with(self, term: str) -> list[int]:
        self._index()
        return self._postings.get(term, [])

    def _related_items(self, term: str) -> list[int]:
        """The items with the term, or with two related terms: few posts on pasta say `pasta`."""
        own = self._items_with(term)
        counts = Counter(other for position in own for other in self._terms[position])
        related = [other for other, n in counts.items() if n >= 2 and n / len(own) >= MIN_LIFT * self.item_share(other)]
        hits = Counter(position for other in related for position in self._postings[other])
        return sorted({*own, *(position for position, n in hits.items() if n >= 2)})

    def _weighted_residuals(self, positions: list[int], half_life: float) -> tuple[FloatArray, FloatArray]:
        at, n = np.array(positions, dtype=np.int64), max(len(self._grades), 1)
        return self._residuals[at], 0.5 ** ((n - 1 - at) / (half_life * n))

    def _index(self) -> None:
        if not self._unindexed:
            return
        item_terms = terms_of_each([event["text"] for event in self._unindexed])
        for event, found in zip(self._unindexed, item_terms, strict=True):
            for term in found:
                self._postings[term].append(len(self._grades))
            self._terms.append(found)
            self._grades.append(GRADES[event["signal"]])
        self._unindexed.clear()
        grades = np.array(self._grades, dtype=np.float64)
        # Where every signal is the same, only the number of signals is informative.
        self._residuals = (grades - grades.mean()) / grades.std() if grades.std() else np.sign(grades - 0.5)
