"""Two memories over one `GraphStore`: one shows the evidence for what it infers, and one does not."""

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.graph.search import annotated, flat_profile, search_flat, search_with_edges
from personaworlds.harness.memories.graph.store import GraphStore


class GraphMemory:
    """Its entries are the events, and the episodes, states and traits inferred from them."""

    def __init__(self) -> None:
        self.store = GraphStore()

    def add(self, event: Row) -> None:
        self.store.add(event)

    def evict(self, keep: int) -> None:
        self.store.evict(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return search_with_edges(self.store, query, limit)

    def snapshot(self) -> list[MemoryEntry]:
        inferred = [annotated(node, self.store.now) for node in self.store.inferred_nodes()]
        return sorted(self.store.events.snapshot() + inferred, key=_last_seq)


class FlatMemory:
    """Its entries are the graph's latest trait and directive on each subject. The events are not entries."""

    def __init__(self) -> None:
        self.store = GraphStore()
        self._evicted: set[int] = set()

    def add(self, event: Row) -> None:
        self.store.add(event)

    def evict(self, keep: int) -> None:
        lines = self.snapshot()
        self._evicted.update(map(_last_seq, lines[: max(len(lines) - keep, 0)]))

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return self._kept(search_flat(self.store, query, limit + len(self._evicted)))[:limit]

    def snapshot(self) -> list[MemoryEntry]:
        nodes = (node for nodes in self.store.by_subject() for node in flat_profile(nodes))
        return sorted(self._kept([MemoryEntry(node.text, node.seqs) for node in nodes]), key=_last_seq)

    def _kept(self, lines: list[MemoryEntry]) -> list[MemoryEntry]:
        return [line for line in lines if _last_seq(line) not in self._evicted]


def _last_seq(entry: MemoryEntry) -> int:
    """An entry is as old as its latest event, so new support brings an evicted line back."""
    return entry.seqs[-1]
