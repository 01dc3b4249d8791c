"""What an agent remembers with. All memories have the same four methods, so one can wrap or replace another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row


@dataclass(frozen=True)
class Entry:
    text: str
    seqs: tuple[int, ...]
    """The events that it came from."""


class Memory(Protocol):
    def add(self, event: Row) -> None:
        """Events come in time order. One may give any number of entries."""

    def evict(self, keep: int) -> None:
        """Drop the oldest entries until no more than `keep` are left."""

    def search(self, query: str, limit: int) -> list[Entry]:
        """The entries to read for a query, the most needed first."""

    def snapshot(self) -> list[Entry]:
        """Every entry, the oldest first."""


def fitting(texts: Iterable[str], characters: int) -> list[str]:
    """As many of the first texts as fit. The very first is cut short if it must be."""
    kept: list[str] = []
    for text in texts:
        if len(text) > characters:
            return kept or [text[:characters]]
        kept.append(text)
        characters -= len(text)
    return kept
