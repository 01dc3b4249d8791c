"""The interface of a memory."""

from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row


@dataclass(frozen=True)
class MemoryEntry:
    text: str
    seqs: tuple[int, ...]
    """The events that it came from."""


class Memory(Protocol):
    def add(self, event: Row) -> None:
        """Stores an event, as any number of entries. Events come in time order."""

    def evict(self, keep: int) -> None:
        """Drop the oldest entries until no more than `keep` are left."""

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        """Returns the entries to read for a query, the most useful first."""

    def snapshot(self) -> list[MemoryEntry]:
        """Every entry, the oldest first."""
