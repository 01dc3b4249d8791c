"""The graph's nodes and edges, the validity and marks that follow from the edges, and the graph walk."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

# A node with no evidence either way is as likely to hold as not.
PRIOR_VALIDITY = 0.5
# A trait whose validity is under this is challenged: it has fewer than three supports to two contradictions.
MIN_VALIDITY = 0.6
# A state expires after this many signals on other subjects. A liked subject, at 4% of a feed or more, is seldom absent
# for so long.
STATE_TIMEOUT = 150
# Far enough to get from a source event to its trait, or back.
MAX_HOPS = 2


class NodeKind(IntEnum):
    EVENT = 0
    EPISODE = 1
    STATE = 2
    TRAIT = 3


class EdgeKind(StrEnum):
    SOURCE = "source"
    SUPPORT = "support"
    CONTRADICT = "contradict"
    SHIFT = "shift"


class NodeMark(StrEnum):
    CHALLENGED = "challenged"
    REPLACED = "replaced"
    FADED = "faded"


@dataclass(eq=False)
class Node:
    kind: NodeKind
    text: str
    seqs: tuple[int, ...]
    """The events that support it, in order."""
    stance: int = 0
    """1 for its subject, -1 against."""
    until: float = float("inf")
    """The value of the graph's clock, `GraphStore.now`, at which a state expires."""
    incoming: list[tuple[EdgeKind, "Node"]] = field(default_factory=list, repr=False)
    outgoing: list[tuple[EdgeKind, "Node"]] = field(default_factory=list, repr=False)


def add_edge(evidence: Node, edge: EdgeKind, target: Node) -> None:
    """Adds an edge from `evidence` to `target`. For a shift, these are the old node and the new one."""
    evidence.outgoing.append((edge, target))
    target.incoming.append((edge, evidence))


def add_evidence(evidence: Node, target: Node) -> None:
    add_edge(evidence, EdgeKind.SUPPORT if evidence.stance == target.stance else EdgeKind.CONTRADICT, target)


def evidence_counts(node: Node) -> tuple[int, int]:
    edges = [edge for edge, _ in node.incoming]
    return edges.count(EdgeKind.SUPPORT), edges.count(EdgeKind.CONTRADICT)


def validity(node: Node) -> float:
    supports, contradictions = evidence_counts(node)
    return supports / (supports + contradictions) if supports or contradictions else PRIOR_VALIDITY


def mark(node: Node, now: int) -> NodeMark | None:
    """Returns why a node is in doubt when the graph's clock is at `now`, or None if it is not."""
    if any(edge == EdgeKind.SHIFT for edge, _ in node.outgoing):
        return NodeMark.REPLACED
    if node.kind != NodeKind.TRAIT:
        return None
    states = [(edge, state) for edge, state in node.incoming if state.kind == NodeKind.STATE]
    current = [edge for edge, state in states if now < state.until and not mark(state, now)]
    if EdgeKind.CONTRADICT in current or validity(node) < MIN_VALIDITY:
        return NodeMark.CHALLENGED
    return None if current else NodeMark.FADED


def walk(seed: Node) -> dict[Node, int]:
    """The reachable nodes, with their distances. Source and support edges are followed in both directions.

    The far end of a contradiction or a shift is included but not expanded: its support is no evidence for the seed.
    """
    reached, expanded, frontier = {seed: 0}, {seed}, [seed]
    for hops in range(1, MAX_HOPS + 1):
        edges, frontier = [edge for node in frontier for edge in node.incoming + node.outgoing], []
        for edge, other in edges:
            reached.setdefault(other, hops)
            if edge in (EdgeKind.SOURCE, EdgeKind.SUPPORT) and other not in expanded:
                expanded.add(other)
                frontier.append(other)
    return reached
