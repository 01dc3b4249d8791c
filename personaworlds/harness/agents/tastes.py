"""A user's leaning for or against each word, from the signals on the items that hold it."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from personaworlds.harness.history import Row
from personaworlds.harness.terms import terms_of_all
from personaworlds.schemas.vocabulary import Signal

GRADES = {
    Signal.EXPLICIT_POSITIVE: 2,
    Signal.IMPLICIT_POSITIVE: 1,
    Signal.IMPLICIT_NEGATIVE: 0,
    Signal.EXPLICIT_NEGATIVE: -1,
}
# Each word starts with this many neutral signals, so that two lucky ones prove nothing.
PRIOR = 4
# Half-lives, as shares of the history: logs span weeks or decades.
LATELY, LONG_RUN = 0.125, 1.0
# Two words belong to one interest if they meet twice, and this many times as often as chance would have it.
LIFT = 5


class Tastes:
    def __init__(self) -> None:
        self._unread: list[Row] = []
        self._grades: list[int] = []
        self._terms: list[list[str]] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._surprise = np.zeros(0)

    def observe(self, event: Row) -> None:
        if event["signal"] in GRADES and event["text"]:
            self._unread.append(event)

    def liking(self, term: str) -> float:
        """How far above the user's usual response the word's items fall, in standard deviations."""
        surprise, weights = self._signals(self._holding(term), LONG_RUN)
        return float(surprise @ weights / (weights.sum() + PRIOR))

    def certainty(self, term: str) -> float:
        """How sure it is that the word's interest is liked these days, or below 0 disliked, as a z-score."""
        surprise, weights = self._signals(self._interest(term), LATELY)
        return float(surprise @ weights / np.sqrt(weights @ weights + PRIOR))

    def share(self, term: str) -> float:
        return len(self._holding(term)) / max(len(self._grades), 1)

    def _holding(self, term: str) -> list[int]:
        self._read()
        return self._places.get(term, [])

    def _interest(self, term: str) -> list[int]:
        """The items with the word, or with two words that keep it company: few posts on pasta say `pasta`."""
        own = self._holding(term)
        met = Counter(other for place in own for other in self._terms[place])
        company = [other for other, n in met.items() if n >= 2 and n / len(own) >= LIFT * self.share(other)]
        held = Counter(place for other in company for place in self._places[other])
        return sorted({*own, *(place for place, n in held.items() if n >= 2)})

    def _signals(self, places: list[int], half_life: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        at, n = np.array(places, dtype=np.int64), max(len(self._grades), 1)
        return self._surprise[at], 0.5 ** ((n - 1 - at) / (half_life * n))

    def _read(self) -> None:
        if not self._unread:
            return
        for event, found in zip(self._unread, terms_of_all([event["text"] for event in self._unread]), strict=True):
            for term in found:
                self._places[term].append(len(self._grades))
            self._terms.append(found)
            self._grades.append(GRADES[event["signal"]])
        self._unread.clear()
        grades = np.array(self._grades, dtype=np.float64)
        # Where every signal is the same, only volume can tell.
        self._surprise = (grades - grades.mean()) / grades.std() if grades.std() else np.sign(grades - 0.5)
