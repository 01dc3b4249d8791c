"""The memory behind the gates: by default, one with an entry for each true fact told in a stored chat."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory, MemoryEntry
from personaworlds.harness.memories.graph.memory import GraphMemory
from personaworlds.harness.memories.learned.memory import LearnedMemory
from personaworlds.harness.memories.learned.policy import LEARNED, load_policy
from personaworlds.harness.memories.learned.vectors import TextVectors
from personaworlds.harness.memories.mem0 import Mem0Memory, load_mem0
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.topics.embedder import Embedder

MemoryFactory = Callable[[list[Row]], Memory]
"""Makes one user's memory. It is given their true facts, which only `FactMemory` reads."""

# A fact is indexed as an event with its sentence and nothing else.
EMPTY_FIELDS = dict.fromkeys(("platform", "action", "signal", "contact", "calendar"), "")
EMPTY_EVENT: Row = {"ts": datetime.min, "messages": [], **EMPTY_FIELDS}


def memory_factory(name: str | None, model: Model | None, settings: EvalSettings, embedder: Embedder) -> MemoryFactory:
    if name == LEARNED:
        policy, embed = load_policy(settings.policy, embedder), TextVectors(embedder)
        return lambda _: LearnedMemory(policy.matrix, policy.budget, embed)
    if settings.policy:
        raise InputError(f"The memory {name} takes no --policy. Leave it out, or pass --memory {LEARNED}.")
    if name in (None, "facts"):
        return FactMemory
    if name in ("rag", "graph"):
        return lambda _: RetrievalMemory() if name == "rag" else GraphMemory()
    if model is None:
        raise InputError(f"The memory {name} needs --model NAME, and --base-url URL for a server other than OpenAI.")
    if name == "text-memory":
        return lambda _: NotesMemory(model, settings)
    load_mem0()
    return lambda _: Mem0Memory(model, embedder)


@dataclass(frozen=True)
class FactEntry(MemoryEntry):
    fact_id: str


class FactMemory:
    """Stores every true fact of a chat, lasting or not, and searches by BM25. Only the gate or the budget loses one."""

    def __init__(self, facts: list[Row]) -> None:
        self._by_chat: dict[int, list[FactEntry]] = {}
        for fact in facts:
            self._by_chat.setdefault(fact["seq"], []).append(FactEntry(fact["text"], (fact["seq"],), fact["fact_id"]))
        self._stored: list[MemoryEntry] = []
        self._index = RetrievalMemory()

    def add(self, event: Row) -> None:
        for entry in self._by_chat.get(event["seq"], ()):
            self._index.add(EMPTY_EVENT | {"seq": len(self._stored), "text": entry.text})
            self._stored.append(entry)

    def evict(self, keep: int) -> None:
        self._index.evict(keep)

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return [self._stored[found.seqs[0]] for found in self._index.search(query, limit)]

    def snapshot(self) -> list[MemoryEntry]:
        return [self._stored[found.seqs[0]] for found in self._index.snapshot()]


def matches_fact(entry: MemoryEntry, fact: Row) -> bool:
    """Whether an entry holds a fact: by id for a `FactEntry`, or else by citing its chat and giving its value."""
    if isinstance(entry, FactEntry):
        return bool(entry.fact_id == fact["fact_id"])
    return fact["seq"] in entry.seqs and fact["value"].lower() in entry.text.lower()
