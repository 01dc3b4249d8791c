"""A memory in which a trained policy decides on each piece of information."""

import numpy as np

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.learned.features import piece_features
from personaworlds.harness.memories.learned.pieces import CHUNK_EVENTS, entry_line, pieces_of
from personaworlds.harness.memories.learned.slots import EMPTY, Operation, Slots, logits, piece_contents
from personaworlds.harness.memories.learned.vectors import TextVectors, similarities
from personaworlds.transforms.topics.embedder import Vectors

# An entry cites the latest of the events that it came from.
CITED_EVENTS = 20


class LearnedMemory:
    """Takes the likeliest operation for each piece. Events wait for a chunk to fill, or for the memory to be read."""

    def __init__(self, weights: Vectors, budget: int, embed: TextVectors) -> None:
        self._weights, self._embed, self._slots = weights, embed, Slots(1, budget)
        self._held: dict[int, MemoryEntry] = {}
        """By the number of the piece that wrote it, each entry without its counts."""
        self._pending: list[Row] = []
        self._decided = 0

    def add(self, event: Row) -> None:
        self._pending.append(event)
        if len(self._pending) == CHUNK_EVENTS:
            self._decide()

    def evict(self, keep: int) -> None:
        """`keep` is also the budget from now on, so that the policy sees when the memory is full."""
        self._slots.resize(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        entries = self.snapshot()
        vectors = self._embed([query, *(self._held[number].text for number in sorted(self._held))])
        order = np.argsort(-similarities(vectors[:1], vectors[1:])[0], kind="stable")
        return [entries[place] for place in order[:limit]]

    def snapshot(self) -> list[MemoryEntry]:
        self._decide()
        counts = dict(
            zip(self._slots.piece[0].tolist(), self._slots.contents[0, :, :2].astype(int).tolist(), strict=True)
        )
        self._held = {number: entry for number, entry in self._held.items() if number in counts}
        return [MemoryEntry(entry_line(own.text, *counts[number]), own.seqs) for number, own in self._held.items()]

    def _decide(self) -> None:
        pieces, self._pending = pieces_of(self._pending, self._embed) if self._pending else [], []
        if not pieces or not self._slots.piece.size:
            return
        slots, stored = self._slots.piece[0], self._slots.piece[0].tolist()
        held = {number: entry for number, entry in self._held.items() if number in stored}
        vectors = self._embed([*(piece.text for piece in pieces), *(entry.text for entry in held.values())])
        new = vectors[: len(pieces)]
        cosines, features, contents = similarities(new, vectors), piece_features(pieces, new), piece_contents(pieces)
        numbers = range(self._decided, self._decided + len(pieces))
        column = {number: place for place, number in enumerate([*numbers, *held])} | {EMPTY: 0}
        for place, (number, piece) in enumerate(zip(numbers, pieces, strict=True)):
            own = contents[place, None]
            nearest = self._slots.nearest(number, own, cosines[place, [column[at] for at in slots.tolist()]][None])
            operation = logits(np.hstack([features[place, None], nearest.features]), self._weights).argmax(axis=1)
            earlier = held[slots[nearest.slot[0]]].seqs if operation[0] == Operation.UPDATE else ()
            held[number] = MemoryEntry(piece.text, tuple(sorted([*earlier, *piece.seqs])[-CITED_EVENTS:]))
            self._slots.apply(number, own, operation, nearest.slot)
        self._held, self._decided = held, numbers.stop
