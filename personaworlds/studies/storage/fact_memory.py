"""A memory of the true facts, like a perfect extractor, so that only the gate and the budget can lose one."""

from dataclasses import dataclass
from datetime import datetime

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.retrieval import RetrievalMemory

# A fact is indexed as an event with its sentence and nothing else.
EMPTY_EVENT: Row = {"ts": datetime.min, "messages": []} | dict.fromkeys(
    ("platform", "action", "signal", "contact", "calendar"), ""
)


@dataclass(frozen=True)
class FactEntry(MemoryEntry):
    fact_id: str


class FactMemory:
    """A stored chat gives an entry for each fact told in it, lasting or not. BM25 finds them."""

    def __init__(self, facts: list[Row]) -> None:
        self._by_chat: dict[int, list[FactEntry]] = {}
        for fact in facts:
            self._by_chat.setdefault(fact["seq"], []).append(FactEntry(fact["text"], (fact["seq"],), fact["fact_id"]))
        self._stored: list[MemoryEntry] = []
        self._index = RetrievalMemory()

    def add(self, event: Row) -> None:
        for entry in self._by_chat.get(event["seq"], ()):
            self._index.add(EMPTY_EVENT | {"seq": len(self._stored), "text": entry.text})
            self._stored.append(entry)

    def evict(self, keep: int) -> None:
        self._index.evict(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return [self._stored[found.seqs[0]] for found in self._index.search(query, limit)]

    def snapshot(self) -> list[MemoryEntry]:
        return [self._stored[found.seqs[0]] for found in self._index.snapshot()]


def matches_fact(entry: MemoryEntry, fact: Row) -> bool:
    """Matches by id. An entry of another memory has none, and must cite the fact's chat and give its value."""
    if isinstance(entry, FactEntry):
        return bool(entry.fact_id == fact["fact_id"])
    return fact["seq"] in entry.seqs and fact["value"].lower() in entry.text.lower()
