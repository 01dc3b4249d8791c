"""Two memories over a `GraphStore`, and its three searches: with edges, without them, and as a flat profile."""

from collections import Counter
from functools import lru_cache

from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.graph.inference import DIRECTIVE_PREFIX
from personaworlds.harness.memories.graph.nodes import Node, NodeKind, evidence_counts, mark, validity, walk
from personaworlds.harness.memories.graph.store import GraphStore
from personaworlds.harness.terms import terms

RELEVANCE_WEIGHT = 0.5
# A node that the walk reaches gets its seed's relevance times this for each hop.
HOP_DECAY = 0.7
# The most of each kind in one result, so that a subject's many episodes leave room for the rest.
MAX_PER_KIND = {NodeKind.TRAIT: 3, NodeKind.STATE: 3, NodeKind.EPISODE: 2}
# The walk starts from this many events. Further matches are mostly about the same subjects.
EVENT_SEEDS = 3
LINE_CACHE_SIZE = 10_000


class GraphMemory(GraphStore):
    """A memory whose entries are the events, and the episodes, states and traits inferred from them."""

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return search_with_edges(self, query, limit)

    def snapshot(self) -> list[MemoryEntry]:
        inferred = [annotated(node, self.now) for node in self.inferred_nodes()]
        return sorted(self.events.snapshot() + inferred, key=_last_seq)


class FlatMemory(GraphStore):
    """A memory whose only entries are the graph's latest trait and latest directive on each subject."""

    def __init__(self) -> None:
        super().__init__()
        self._evicted: set[int] = set()

    def evict(self, keep: int) -> None:
        lines = self.snapshot()
        self._evicted.update(map(_last_seq, lines[: max(len(lines) - keep, 0)]))

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return self._kept(search_flat(self, query, limit + len(self._evicted)))[:limit]

    def snapshot(self) -> list[MemoryEntry]:
        nodes = (node for nodes in self.by_subject() for node in flat_profile(nodes))
        return sorted(self._kept([MemoryEntry(node.text, node.seqs) for node in nodes]), key=_last_seq)

    def _kept(self, lines: list[MemoryEntry]) -> list[MemoryEntry]:
        return [line for line in lines if _last_seq(line) not in self._evicted]


def _last_seq(entry: MemoryEntry) -> int:
    """The `seq` of an entry's latest event. Eviction goes by it, so new support brings an evicted entry back."""
    return entry.seqs[-1]


def search_with_edges(store: GraphStore, query: str, limit: int) -> list[MemoryEntry]:
    relevance = match_relevance(store, query, limit)
    seeds = {node: score for node, score in relevance.items() if node.kind >= NodeKind.STATE}
    for found in [node for node in relevance if node.kind == NodeKind.EVENT][:EVENT_SEEDS]:
        seeds |= dict.fromkeys(store.event_nodes(found.seqs[0]), relevance[found])
    for seed, seed_relevance in seeds.items():
        for node, hops in walk(seed).items():
            relevance[node] = max(relevance.get(node, 0), seed_relevance * HOP_DECAY**hops)
    scores = {node: RELEVANCE_WEIGHT * r + (1 - RELEVANCE_WEIGHT) * validity(node) for node, r in relevance.items()}
    return [annotated(node, store.now) for node in _top_nodes(scores, store.now, limit)]


def search_without_edges(store: GraphStore, query: str, limit: int) -> list[MemoryEntry]:
    """Ranks the nodes by relevance alone, without validity, marks or the walk, which all come from edges."""
    nodes = _top_nodes(match_relevance(store, query, limit), store.now, limit)
    return [MemoryEntry(node.text, node.seqs) for node in nodes]


def search_flat(store: GraphStore, query: str, limit: int, pruned: bool = False) -> list[MemoryEntry]:
    """Searches the subjects' flat profiles. `pruned` drops marked lines, so that evidence is used but not shown."""
    closest = store.subjects().matching(term_set(query)).most_common()
    lines = (node for subject, _ in closest for node in flat_profile(store.nodes(subject)))
    return [MemoryEntry(node.text, node.seqs) for node in lines if not (pruned and mark(node, store.now))][:limit]


def flat_profile(nodes: list[Node]) -> list[Node]:
    """The latest directive and the latest trait among one subject's nodes."""
    directives = [node for node in nodes if node.text.startswith(tuple(DIRECTIVE_PREFIX.values()))]
    return directives[-1:] + [node for node in nodes if node.kind == NodeKind.TRAIT][-1:]


def match_relevance(store: GraphStore, query: str, limit: int) -> dict[Node, float]:
    """Scores events by their query terms, and other nodes by their subject's tags in the query. Each best gets 1."""
    words = term_set(query)
    found = store.events.search(query, limit)
    events = {Node(NodeKind.EVENT, entry.text, entry.seqs): len(words & term_set(entry.text)) for entry in found}
    matching = store.subjects().matching(words).items()
    inferred = {node: n for subject, n in matching for node in store.nodes(subject) if node.kind != NodeKind.EVENT}
    return _normalized(events) | _normalized(inferred)


def _normalized(counts: dict[Node, int]) -> dict[Node, float]:
    most = max(counts.values(), default=1)
    return {node: n / most for node, n in counts.items()}


def annotated(node: Node, now: int) -> MemoryEntry:
    """A node's text, with its evidence counts and its mark."""
    supports, contradictions = evidence_counts(node)
    counts = f" ({supports} for, {contradictions} against)" if supports or contradictions else ""
    return MemoryEntry(node.text + counts + (f" [{found}]" if (found := mark(node, now)) else ""), node.seqs)


def _top_nodes(scores: dict[Node, float], now: int, limit: int) -> list[Node]:
    """The highest-scoring nodes, without expired states. Ties go to the more general node, and then to the later."""
    taken: Counter[NodeKind] = Counter()
    best: dict[str, Node] = {}
    for node in sorted(scores, key=lambda node: (scores[node], node.kind, node.seqs[-1]), reverse=True):
        if now < node.until and node.text not in best and taken[node.kind] < MAX_PER_KIND.get(node.kind, limit):
            taken[node.kind] += 1
            best[node.text] = node
    return list(best.values())[:limit]


@lru_cache(maxsize=LINE_CACHE_SIZE)
def term_set(line: str) -> frozenset[str]:
    return frozenset(terms(line))
