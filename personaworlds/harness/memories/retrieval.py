"""A memory that needs no model: each event as it was, found by BM25."""

import heapq
import math
from collections import defaultdict
from itertools import islice

from personaworlds.harness.history import Row, described
from personaworlds.harness.memories import Entry
from personaworlds.harness.terms import terms, terms_of_all

# BM25's usual constants. Terms count once an entry, so they only set how much a long entry is marked down.
SATURATION, LENGTH_WEIGHT = 1.2, 0.75


class RetrievalMemory:
    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._terms: dict[int, list[str]] = {}
        self._holders: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, event: Row) -> None:
        self._entries[event["seq"]] = Entry(described(event), (event["seq"],))

    def evict(self, keep: int) -> None:
        for seq in list(islice(self._entries, max(len(self._entries) - keep, 0))):
            del self._entries[seq]
            for term in self._terms.pop(seq, ()):
                self._holders[term].remove(seq)

    def search(self, query: str, limit: int) -> list[Entry]:
        """Of equal matches, the later comes first."""
        self._index()
        rarities: defaultdict[int, float] = defaultdict(float)
        for term in terms(query):
            holders = self._holders.get(term, ())
            rarity = math.log(1 + (len(self._entries) - len(holders) + 0.5) / (len(holders) + 0.5))
            for seq in holders:
                rarities[seq] += rarity
        usual = sum(map(len, self._terms.values())) / max(len(self._terms), 1)

        def relevance(seq: int) -> tuple[float, int]:
            length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * len(self._terms[seq]) / usual
            return rarities[seq] / (1 + SATURATION * length), seq

        return [self._entries[seq] for seq in heapq.nlargest(limit, rarities, key=relevance)]

    def snapshot(self) -> list[Entry]:
        return list(self._entries.values())

    def _index(self) -> None:
        new = list(islice(reversed(self._entries), len(self._entries) - len(self._terms)))
        for seq, found in zip(new, terms_of_all([self._entries[seq].text for seq in new]), strict=True):
            self._terms[seq] = found
            for term in found:
                self._holders[term].add(seq)
