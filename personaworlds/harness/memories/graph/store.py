"""A graph's events, grouped by subject. A subject's nodes are inferred lazily, when they are first read."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, replace

from personaworlds.harness.directives import Directive, find_directives, user_turns
from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.graph.inference import Observation, subject_nodes
from personaworlds.harness.memories.graph.nodes import Node, NodeKind
from personaworlds.harness.memories.graph.subjects import Subject, SubjectIndex
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.schemas.vocabulary import Signal

SIGNAL_WEIGHTS = {
    Signal.EXPLICIT_POSITIVE: 2,
    Signal.IMPLICIT_POSITIVE: 1,
    Signal.IMPLICIT_NEGATIVE: -1,
    Signal.EXPLICIT_NEGATIVE: -2,
}
# Subjects are clustered again once the clock has grown by this share, so all clusterings cost a few times the last.
RECLUSTER_GROWTH = 0.25
TAG_SEPARATORS = re.compile(r"[\s'’&-]")


@dataclass(frozen=True)
class StoredEvent:
    observation: Observation
    tags: tuple[str, ...]
    directives: list[Directive]


class GraphStore:
    def __init__(self) -> None:
        self.events = RetrievalMemory()
        self.now = 0
        """The clock: a count of tagged events with a signal or a directive. So nothing expires while a user is away."""
        self._stored: deque[StoredEvent] = deque()
        self._unassigned: list[StoredEvent] = []
        # Clock values: of the clustering in use, of the latest that fell due (it runs on a read), and of the next.
        self._clustered_at, self._last_due_at, self._next_due_at = 0, 0, 1
        self._subjects = SubjectIndex()
        self._observations: defaultdict[Subject, list[Observation]] = defaultdict(list)
        self._subjects_of_seq: dict[int, list[Subject]] = {}
        self._nodes: dict[Subject, list[Node]] = {}

    def add(self, event: Row) -> None:
        self.events.add(event)
        weight = SIGNAL_WEIGHTS.get(event["signal"], 0)
        obs = Observation(event["seq"], event["ts"].date(), event["session"], self.now, event_line(event), weight)
        directives = find_directives(user_turns(event), event["platform"])
        item_tags = event["tags"] if weight or directives else ()
        tags = tuple(dict.fromkeys(TAG_SEPARATORS.sub("", tag) for tag in item_tags))
        self._stored.append(StoredEvent(obs, tags, directives))
        self._unassigned.append(self._stored[-1])
        self.now += bool(tags)
        if self.now == self._next_due_at:
            self._last_due_at, self._next_due_at = self.now, self.now + 1 + int(self.now * RECLUSTER_GROWTH)

    def evict(self, keep: int) -> None:
        """Drops the oldest events, and nodes that lose their support, until events plus inferred nodes fit `keep`."""
        while len(self._stored) + len(self.inferred_nodes()) > keep:
            seq = self._stored.popleft().observation.seq
            for subject in self._subjects_of_seq.pop(seq):
                self._observations[subject] = [obs for obs in self._observations[subject] if obs.seq != seq]
                del self._nodes[subject]
        self.events.evict(len(self._stored))

    def subjects(self) -> SubjectIndex:
        self._assign_subjects()
        return self._subjects

    def nodes(self, subject: Subject) -> list[Node]:
        self._assign_subjects()
        if subject not in self._nodes:
            self._nodes[subject] = subject_nodes(subject, self._observations[subject])
        return self._nodes[subject]

    def by_subject(self) -> list[list[Node]]:
        self._assign_subjects()
        return [self.nodes(subject) for subject in self._observations]

    def inferred_nodes(self) -> list[Node]:
        """Every node but the events."""
        return [node for nodes in self.by_subject() for node in nodes if node.kind != NodeKind.EVENT]

    def event_nodes(self, seq: int) -> list[Node]:
        """Returns an event's nodes: one in each subject that the event is about."""
        self._assign_subjects()
        nodes = (node for subject in self._subjects_of_seq[seq] for node in self.nodes(subject))
        return [node for node in nodes if node.kind == NodeKind.EVENT and node.seqs == (seq,)]

    def _assign_subjects(self) -> None:
        if self._clustered_at < self._last_due_at:
            self._clustered_at = self._last_due_at
            earlier = (stored for stored in self._stored if stored.observation.clock < self._last_due_at)
            self._subjects = SubjectIndex([stored.tags for stored in earlier if stored.tags])
            self._unassigned, self._observations, self._nodes = list(self._stored), defaultdict(list), {}
        for stored in self._unassigned:
            found = self._observations_in(stored)
            self._subjects_of_seq[stored.observation.seq] = list(found)
            for subject, obs in found.items():
                self._observations[subject].append(obs)
                self._nodes.pop(subject, None)
        self._unassigned = []

    def _observations_in(self, stored: StoredEvent) -> dict[Subject, Observation]:
        """An event's observations by subject. A directive is about the subjects that it names, or else its item's."""
        of_item = [subject] if (subject := self._subjects.of(stored.tags)) else []
        if not stored.directives:
            return dict.fromkeys(of_item, stored.observation)
        return {
            subject: replace(stored.observation, weight=directive.stance, is_directive=True)
            for directive in stored.directives
            for subject in self._subjects.matching(directive.terms) or of_item
        }
