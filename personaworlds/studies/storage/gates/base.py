"""The interface of a gate. It is shown one chat at a time, so it cannot see the future."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory, MemoryEntry
from personaworlds.schemas.platforms import CHAT_PLATFORMS

# As in PerMem-Bench: how many chats the `context` gate looks back on, and how often `structure` revises its note.
RECENT_CHATS = 5
CHATS_PER_REVISION = 10

Gate = Callable[[Row], bool]
"""Whether to store a chat. It is asked once for each of one user's chats, in time order."""


@dataclass(frozen=True)
class GatedMemory:
    """Any memory behind a gate. Events other than chats bypass the gate."""

    memory: Memory
    admitted: Set[int]
    """The gate's decisions, as the `seq` of each chat to store."""

    def add(self, event: Row) -> None:
        if event["platform"] not in CHAT_PLATFORMS or event["seq"] in self.admitted:
            self.memory.add(event)

    def evict(self, keep: int) -> None:
        self.memory.evict(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return self.memory.search(query, limit)

    def snapshot(self) -> list[MemoryEntry]:
        return self.memory.snapshot()
