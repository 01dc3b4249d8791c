"""A gate decides which chats a memory stores. It is shown one chat at a time, so it cannot see the future."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row
from personaworlds.harness.memories import Entry, Memory
from personaworlds.schemas.vocabulary import Platform

CHAT_PLATFORMS = (Platform.CHATBOT.value, Platform.COMPANION.value)

# Both are PerMem-Bench's: the chats that `context` looks back on, and how often `structure` revises its note.
RECENT_CHATS = 5
CHATS_PER_REVISION = 10


class Gate(Protocol):
    def admits(self, chat: Row) -> bool:
        """Asked once for each of one user's chats, in time order."""


class Universal:
    def admits(self, chat: Row) -> bool:
        return True


@dataclass(frozen=True)
class Listed:
    """Admits the chats that it is told to: the oracle, given the truth, or another gate's decisions again."""

    seqs: Set[int]

    def admits(self, chat: Row) -> bool:
        return chat["seq"] in self.seqs


@dataclass(frozen=True)
class Gated:
    """Any memory behind a gate. Events that are no chats go straight in."""

    memory: Memory
    gate: Gate

    def add(self, event: Row) -> None:
        if event["platform"] not in CHAT_PLATFORMS or self.gate.admits(event):
            self.memory.add(event)

    def evict(self, keep: int) -> None:
        self.memory.evict(keep)

    def search(self, query: str, limit: int) -> list[Entry]:
        return self.memory.search(query, limit)

    def snapshot(self) -> list[Entry]:
        return self.memory.snapshot()
