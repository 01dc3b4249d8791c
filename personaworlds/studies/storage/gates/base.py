"""The interface of a gate. It is shown one chat at a time, so it cannot see the future."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory, MemoryEntry
from personaworlds.schemas.platforms import CHAT_PLATFORMS

# Both are PerMem-Bench's: the chats that `context` looks back on, and how often `structure` revises its note.
RECENT_CHATS = 5
CHATS_PER_REVISION = 10


class Gate(Protocol):
    def admits(self, chat: Row) -> bool:
        """Asked once for each of one user's chats, in time order."""


class StoreAll:
    def admits(self, chat: Row) -> bool:
        return True


@dataclass(frozen=True)
class FixedGate:
    """Admits the listed chats: the true ones for the oracle, or another gate's recorded decisions."""

    seqs: Set[int]

    def admits(self, chat: Row) -> bool:
        return chat["seq"] in self.seqs


@dataclass(frozen=True)
class GatedMemory:
    """Any memory behind a gate. Events other than chats bypass the gate."""

    memory: Memory
    gate: Gate

    def add(self, event: Row) -> None:
        if event["platform"] not in CHAT_PLATFORMS or self.gate.admits(event):
            self.memory.add(event)

    def evict(self, keep: int) -> None:
        self.memory.evict(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return self.memory.search(query, limit)

    def snapshot(self) -> list[MemoryEntry]:
        return self.memory.snapshot()
