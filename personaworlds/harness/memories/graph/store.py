"""The events that a graph rests on, sorted by subject. A subject's nodes are worked out when they are first read."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, replace

from personaworlds.harness.history import Row, described
from personaworlds.harness.memories.graph.nodes import Kind, Node
from personaworlds.harness.memories.graph.stances import Source, subject_nodes
from personaworlds.harness.memories.graph.subjects import Subject, Subjects
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.wishes import Wish, wishes
from personaworlds.schemas.vocabulary import Signal

WEIGHTS = {
    Signal.EXPLICIT_POSITIVE: 2,
    Signal.IMPLICIT_POSITIVE: 1,
    Signal.IMPLICIT_NEGATIVE: -1,
    Signal.EXPLICIT_NEGATIVE: -2,
}
# Subjects are found anew each time the signals have grown by this share, which costs a few times the last one.
REVIEW_GROWTH = 0.25
GAPS = re.compile(r"[\s'’&-]")


@dataclass(frozen=True)
class Held:
    source: Source
    tags: tuple[str, ...]
    wishes: list[Wish]


class Store:
    def __init__(self) -> None:
        self.events = RetrievalMemory()
        self.now = 0
        """How many signals the user has given. It is the graph's clock, so that nothing passes while they are away."""
        self._held: deque[Held] = deque()
        self._unsorted: list[Held] = []
        self._reviewed, self._due, self._next_review = 0, 0, 1
        self._subjects = Subjects()
        self._sources: defaultdict[Subject, list[Source]] = defaultdict(list)
        self._about: dict[int, list[Subject]] = {}
        self._nodes: dict[Subject, list[Node]] = {}

    def add(self, event: Row) -> None:
        self.events.add(event)
        weight = WEIGHTS.get(event["signal"], 0)
        source = Source(event["seq"], event["ts"].date(), event["session"], self.now, described(event), weight)
        asked = wishes((turn["text"] for turn in event["messages"] if turn["speaker"] == "user"), event["platform"])
        tags = tuple(dict.fromkeys(GAPS.sub("", tag) for tag in event["tags"])) if weight or asked else ()
        self._held.append(Held(source, tags, asked))
        self._unsorted.append(self._held[-1])
        self.now += bool(tags)
        if self.now == self._next_review:
            self._due, self._next_review = self.now, self.now + 1 + int(self.now * REVIEW_GROWTH)

    def evict(self, keep: int) -> None:
        """The oldest events go, and with them whatever no longer has enough to rest on."""
        while len(self._held) + len(self.conclusions()) > keep:
            seq = self._held.popleft().source.seq
            for subject in self._about.pop(seq):
                self._sources[subject] = [source for source in self._sources[subject] if source.seq != seq]
                del self._nodes[subject]
        self.events.evict(len(self._held))

    def subjects(self) -> Subjects:
        self._sort()
        return self._subjects

    def nodes(self, subject: Subject) -> list[Node]:
        self._sort()
        if subject not in self._nodes:
            self._nodes[subject] = subject_nodes(subject, self._sources[subject])
        return self._nodes[subject]

    def by_subject(self) -> list[list[Node]]:
        self._sort()
        return [self.nodes(subject) for subject in self._sources]

    def conclusions(self) -> list[Node]:
        """Every node but the events."""
        return [node for nodes in self.by_subject() for node in nodes if node.kind != Kind.EVENT]

    def event(self, seq: int) -> list[Node]:
        """An event's node in each subject that it is about."""
        self._sort()
        nodes = (node for subject in self._about[seq] for node in self.nodes(subject))
        return [node for node in nodes if node.kind == Kind.EVENT and node.seqs == (seq,)]

    def _sort(self) -> None:
        if self._reviewed < self._due:
            self._reviewed = self._due
            self._subjects = Subjects([held.tags for held in self._held if held.tags and held.source.clock < self._due])
            self._unsorted, self._sources, self._nodes = list(self._held), defaultdict(list), {}
        for held in self._unsorted:
            found = self._sources_in(held)
            self._about[held.source.seq] = list(found)
            for subject, source in found.items():
                self._sources[subject].append(source)
                self._nodes.pop(subject, None)
        self._unsorted = []

    def _sources_in(self, held: Held) -> dict[Subject, Source]:
        """A wish is about the subjects that it names, or else about its item's."""
        shown = [subject] if (subject := self._subjects.of(held.tags)) else []
        if not held.wishes:
            return dict.fromkeys(shown, held.source)
        return {
            subject: replace(held.source, weight=wish.stance, is_wish=True)
            for wish in held.wishes
            for subject in self._subjects.named(wish.terms) or shown
        }
