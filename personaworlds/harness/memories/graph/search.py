"""Ways to read one store: over its edges, without them, and as a flat profile."""

from collections import Counter
from functools import lru_cache

from personaworlds.harness.memories import Entry
from personaworlds.harness.memories.graph.nodes import Kind, Node, mark, tally, validity, walk
from personaworlds.harness.memories.graph.stances import WISH
from personaworlds.harness.memories.graph.store import Store
from personaworlds.harness.terms import terms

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
    seeds = {node: own for node, own in relevance.items() if node.kind >= Kind.STATE}
    for found in [node for node in relevance if node.kind == Kind.EVENT][:EVENT_SEEDS]:
        seeds |= dict.fromkeys(store.event(found.seqs[0]), relevance[found])
    for seed, own in seeds.items():
        for node, hops in walk(seed).items():
            relevance[node] = max(relevance.get(node, 0), own * CARRIED**hops)
    scores = {node: RELEVANCE_WEIGHT * r + (1 - RELEVANCE_WEIGHT) * validity(node) for node, r in relevance.items()}
    return [judged(node, store.now) for node in _best(scores, store.now, limit)]


def without_edges(store: Store, query: str, limit: int) -> list[Entry]:
    """The same nodes by relevance alone: validity, the marks and the walk all come from edges."""
    return [Entry(node.text, node.seqs) for node in _best(matches(store, query, limit), store.now, limit)]


def flat(store: Store, query: str, limit: int, pruned: bool = False) -> list[Entry]:
    """A pruned profile has lost the lines that the graph would mark: it keeps evidence, and shows none."""
    closest = store.subjects().named(term_set(query)).most_common()
    lines = (node for subject, _ in closest for node in profile(store.nodes(subject)))
    return [Entry(node.text, node.seqs) for node in lines if not (pruned and mark(node, store.now))][:limit]


def profile(nodes: list[Node]) -> list[Node]:
    """What a flat profile says of a subject: the latest wish and the latest trait, each written over the one before."""
    asked = [node for node in nodes if node.text.startswith(tuple(WISH.values()))]
    return asked[-1:] + [node for node in nodes if node.kind == Kind.TRAIT][-1:]


def matches(store: Store, query: str, limit: int) -> dict[Node, float]:
    """Relevance: the query's terms that an event holds, or a subject's tags that it spells, as a share of the most."""
    words = term_set(query)
    found = store.events.search(query, limit)
    events = {Node(Kind.EVENT, entry.text, entry.seqs): len(words & term_set(entry.text)) for entry in found}
    named = store.subjects().named(words).items()
    drawn = {node: n for subject, n in named for node in store.nodes(subject) if node.kind != Kind.EVENT}
    return _shares(events) | _shares(drawn)


def _shares(counts: dict[Node, int]) -> dict[Node, float]:
    most = max(counts.values(), default=1)
    return {node: n / most for node, n in counts.items()}


def judged(node: Node, now: int) -> Entry:
    """A node's text, with what its edges say of it."""
    supports, contradictions = tally(node)
    counts = f" ({supports} for, {contradictions} against)" if supports or contradictions else ""
    return Entry(node.text + counts + (f" [{found}]" if (found := mark(node, now)) else ""), node.seqs)


def _best(scores: dict[Node, float], now: int, limit: int) -> list[Node]:
    """Of equals, the more general comes first, and then the later. A state that has passed is not shown."""
    taken: Counter[Kind] = Counter()
    best: dict[str, Node] = {}
    for node in sorted(scores, key=lambda node: (scores[node], node.kind, node.seqs[-1]), reverse=True):
        if now < node.until and node.text not in best and taken[node.kind] < ROOM.get(node.kind, limit):
            taken[node.kind] += 1
            best[node.text] = node
    return list(best.values())[:limit]


@lru_cache(maxsize=REMEMBERED_LINES)
def term_set(line: str) -> frozenset[str]:
    return frozenset(terms(line))
