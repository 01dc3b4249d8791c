"""Three ways to read one store: over its edges, without them, and as a flat profile."""

from collections import Counter
from functools import lru_cache

from personaworlds.harness._memories import Entry
from personaworlds.harness._memories.graph.nodes import Kind, Node, mark, tally, validity, walk
from personaworlds.harness._memories.graph.stances import WISH
from personaworlds.harness._memories.graph.store import Store
from personaworlds.harness._terms import terms

RELEVANCE_WEIGHT = 0.5
# A node that the walk reaches has this much of its seed's relevance, for each hop.
CARRIED = 0.7
# The most of each kind in one result, so that a subject's many episodes leave room for the rest.
ROOM = {Kind.TRAIT: 3, Kind.STATE: 3, Kind.EPISODE: 2}
# The walk starts from this many events. Further matches are mostly about the same subjects.
EVENT_SEEDS = 3
REMEMBERED_LINES = 10_000


def with_edges(store: Store, query: str, limit: int) -> list[Entry]:
    relevance = matches(store, query, limit)
    seeds = [node for node in relevance if node.kind >= Kind.STATE]
    seeds += [node for node in relevance if node.kind == Kind.EVENT][:EVENT_SEEDS]
    for seed, own in [(seed, relevance[seed]) for seed in seeds]:
        for node, hops in walk(seed).items():
            relevance[node] = max(relevance.get(node, 0), own * CARRIED**hops)
    scores = {node: RELEVANCE_WEIGHT * r + (1 - RELEVANCE_WEIGHT) * validity(node) for node, r in relevance.items()}
    return [judged(node, store.now) for node in _best(scores, store.now, limit)]


def without_edges(store: Store, query: str, limit: int) -> list[Entry]:
    """The same nodes by relevance alone: validity, the marks and the walk all come from edges."""
    return [Entry(node.text, node.seqs) for node in _best(matches(store, query, limit), store.now, limit)]


def flat(store: Store, query: str, limit: int) -> list[Entry]:
    named = store.subjects().named(set(terms(query)))
    closest = sorted(named, key=lambda subject: -len(named[subject]))
    return [Entry(node.text, node.seqs) for subject in closest for node in profile(store.nodes(subject))][:limit]


def profile(nodes: list[Node]) -> list[Node]:
    """What a flat profile says of a subject: the latest wish and the latest trait, each written over the one before."""
    asked = [node for node in nodes if node.text.startswith(tuple(WISH.values()))]
    return asked[-1:] + [node for node in nodes if node.kind == Kind.TRAIT][-1:]


def matches(store: Store, query: str, limit: int) -> dict[Node, float]:
    """Relevance: how many of the query's terms a node has, in its subject's tags or its own words. The best has 1."""
    words = set(terms(query))
    shared = {
        store.event(entry.seqs[0], entry.text): len(words & _line_terms(entry.text))
        for entry in store.events.search(query, limit)
    }
    for subject, spelled in store.subjects().named(words).items():
        shared |= {node: len(spelled) for node in store.nodes(subject) if node.kind != Kind.EVENT}
    most = max(shared.values(), default=1)
    return {node: n / most for node, n in shared.items()}


def judged(node: Node, now: int) -> Entry:
    """A node's text, with what its edges say of it."""
    supports, contradictions = tally(node)
    counts = f" ({supports} for, {contradictions} against)" if supports or contradictions else ""
    return Entry(node.text + counts + (f" [{found}]" if (found := mark(node, now)) else ""), node.seqs)


def _best(scores: dict[Node, float], now: int, limit: int) -> list[Node]:
    """Of equals, the more general comes first, and then the later. A state that has passed is not shown."""
    taken: Counter[Kind] = Counter()
    best = []
    for node in sorted(scores, key=lambda node: (scores[node], node.kind, node.seqs[-1]), reverse=True):
        if now < node.until and taken[node.kind] < ROOM.get(node.kind, limit):
            taken[node.kind] += 1
            best.append(node)
    return best[:limit]


@lru_cache(maxsize=REMEMBERED_LINES)
def _line_terms(line: str) -> frozenset[str]:
    return frozenset(terms(line))
