"""A memory that needs no model: it stores each event verbatim, and searches with BM25."""

import heapq
import math
from collections import defaultdict
from itertools import islice

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.terms import terms, terms_of_each

# BM25's usual constants. Term frequencies are 0 or 1, so these only set the penalty on long entries.
K1, B = 1.2, 0.75


class RetrievalMemory:
    def __init__(self) -> None:
        self._entries: dict[int, MemoryEntry] = {}
        self._terms: dict[int, list[str]] = {}
        self._postings: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, event: Row) -> None:
        self._entries[event["seq"]] = MemoryEntry(event_line(event), (event["seq"],))

    def evict(self, keep: int) -> None:
        for seq in list(islice(self._entries, max(len(self._entries) - keep, 0))):
            del self._entries[seq]
            for term in self._terms.pop(seq, ()):
                self._postings[term].remove(seq)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        """Returns the entries with the highest BM25 scores. Of equal matches, the later comes first."""
        self._index()
        idf_sums: defaultdict[int, float] = defaultdict(float)
        for term in terms(query):
            postings = self._postings.get(term, ())
            idf = math.log(1 + (len(self._entries) - len(postings) + 0.5) / (len(postings) + 0.5))
            for seq in postings:
                idf_sums[seq] += idf
        mean_length = sum(map(len, self._terms.values())) / max(len(self._terms), 1)

        def relevance(seq: int) -> tuple[float, int]:
            length = 1 - B + B * len(self._terms[seq]) / mean_length
            return idf_sums[seq] / (1 + K1 * length), seq

        return [self._entries[seq] for seq in heapq.nlargest(limit, idf_sums, key=relevance)]

    def snapshot(self) -> list[MemoryEntry]:
        return list(self._entries.values())

    def _index(self) -> None:
        new = list(islice(reversed(self._entries), len(self._entries) - len(self._terms)))
        for seq, found in zip(new, terms_of_each([self._entries[seq].text for seq in new]), strict=True):
            self._terms[seq] = found
            for term in found:
                self._postings[term].add(seq)
