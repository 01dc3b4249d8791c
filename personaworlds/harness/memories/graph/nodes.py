"""The graph's nodes and edges, what the edges say of a node, and the walk over them."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

# A node with no evidence either way is as likely to hold as not.
UNTESTED = 0.5
# A trait whose validity is under this is challenged: it has fewer than three supports to two contradictions.
SOUND = 0.6
# How many signals on other subjects end a state. A liked subject, at 4% of a feed or more, is seldom away so long.
SILENCE = 150
# Far enough to get from a source event to its trait, or back.
HOPS = 2


class Kind(IntEnum):
    EVENT = 0
    EPISODE = 1
    STATE = 2
    TRAIT = 3


class Link(StrEnum):
    SOURCE = "source"
    SUPPORT = "support"
    CONTRADICT = "contradict"
    SHIFT = "shift"


class Mark(StrEnum):
    CHALLENGED = "challenged"
    REPLACED = "replaced"
    FADED = "faded"


@dataclass(eq=False)
class Node:
    kind: Kind
    text: str
    seqs: tuple[int, ...]
    """The events that it rests on, in order."""
    stance: int = 0
    """1 for its subject, -1 against."""
    until: float = float("inf")
    """The count of the user's signals at which a state has passed."""
    incoming: list[tuple[Link, "Node"]] = field(default_factory=list, repr=False)
    outgoing: list[tuple[Link, "Node"]] = field(default_factory=list, repr=False)


def join(evidence: Node, link: Link, target: Node) -> None:
    """A shift runs from the old node to the new one."""
    evidence.outgoing.append((link, target))
    target.incoming.append((link, evidence))


def weigh(evidence: Node, target: Node) -> None:
    join(evidence, Link.SUPPORT if evidence.stance == target.stance else Link.CONTRADICT, target)


def tally(node: Node) -> tuple[int, int]:
    links = [link for link, _ in node.incoming]
    return links.count(Link.SUPPORT), links.count(Link.CONTRADICT)


def validity(node: Node) -> float:
    supports, contradictions = tally(node)
    return supports / (supports + contradictions) if supports or contradictions else UNTESTED


def mark(node: Node, now: int) -> Mark | None:
    """What the edges have against a node, when the user has given `now` signals."""
    if any(link == Link.SHIFT for link, _ in node.outgoing):
        return Mark.REPLACED
    if node.kind != Kind.TRAIT:
        return None
    standing = [
        link for link, state in node.incoming if state.kind == Kind.STATE and now < state.until and not mark(state, now)
    ]
    if Link.CONTRADICT in standing or validity(node) < SOUND:
        return Mark.CHALLENGED
    return None if standing else Mark.FADED


def walk(seed: Node) -> dict[Node, int]:
    """The nodes within reach, with their hops. Source and support edges are followed either way. The far end of a
    contradiction or a shift is shown, and the walk stops there: what supports it is no evidence for the seed.
    """
    reached, passed, frontier = {seed: 0}, {seed}, [seed]
    for hops in range(1, HOPS + 1):
        edges, frontier = [edge for node in frontier for edge in node.incoming + node.outgoing], []
        for link, other in edges:
            reached.setdefault(other, hops)
            if link in (Link.SOURCE, Link.SUPPORT) and other not in passed:
                passed.add(other)
                frontier.append(other)
    return reached
