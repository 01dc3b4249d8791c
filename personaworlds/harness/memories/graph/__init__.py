"""Two memories that draw conclusions with no model: one keeps their evidence, and one does not."""

from personaworlds.harness.history import Row
from personaworlds.harness.memories import Entry
from personaworlds.harness.memories.graph.search import flat, judged, profile, with_edges
from personaworlds.harness.memories.graph.store import Store


class GraphMemory:
    """Its entries are the events, and the episodes, states and traits that rest on them."""

    def __init__(self) -> None:
        self.store = Store()

    def add(self, event: Row) -> None:
        self.store.add(event)

    def evict(self, keep: int) -> None:
        self.store.evict(keep)

    def search(self, query: str, limit: int) -> list[Entry]:
        return with_edges(self.store, query, limit)

    def snapshot(self) -> list[Entry]:
        drawn = [judged(node, self.store.now) for node in self.store.conclusions()]
        return sorted(self.store.events.snapshot() + drawn, key=_age)


class FlatMemory:
    """Its entries are the graph's latest trait and wish on each subject. The events are only their raw material."""

    def __init__(self) -> None:
        self.store = Store()
        self._evicted: set[int] = set()

    def add(self, event: Row) -> None:
        self.store.add(event)

    def evict(self, keep: int) -> None:
        lines = self.snapshot()
        self._evicted.update(map(_age, lines[: max(len(lines) - keep, 0)]))

    def search(self, query: str, limit: int) -> list[Entry]:
        return self._kept(flat(self.store, query, limit + len(self._evicted)))[:limit]

    def snapshot(self) -> list[Entry]:
        nodes = (node for nodes in self.store.by_subject() for node in profile(nodes))
        return sorted(self._kept([Entry(node.text, node.seqs) for node in nodes]), key=_age)

    def _kept(self, lines: list[Entry]) -> list[Entry]:
        return [line for line in lines if _age(line) not in self._evicted]


def _age(entry: Entry) -> int:
    """An entry is as old as its latest event, so new support brings an evicted line back."""
    return entry.seqs[-1]
