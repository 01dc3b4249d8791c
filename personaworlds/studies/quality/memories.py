"""The memories that are measured, each with the agent that answers from it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from personaworlds.console import warn
from personaworlds.harness.agents.budgeted_reader import BudgetedReader
from personaworlds.harness.agents.custom import import_class
from personaworlds.harness.agents.llm_reader import LlmReader, MemoryAgent
from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory, MemoryEntry
from personaworlds.harness.memories.graph.memory import FlatMemory, GraphMemory
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.errors import InputError
from personaworlds.studies.quality.snapshots import MemorySpec

# `RecentMemory` keeps about the last sixth of a simulated user's history. It stays up to date only by forgetting.
RECENT_ENTRIES = 200
METHODS = ("add", "search", "snapshot")


class RecentMemory(RetrievalMemory):
    def add(self, event: Row) -> None:
        super().add(event)
        self.evict(RECENT_ENTRIES)


class CustomMemory:
    """Adapts a developer's class, whose entries are plain texts, to the `Memory` interface."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._memory = make()

    def add(self, event: Row) -> None:
        self._memory.add(event)

    def evict(self, keep: int) -> None:
        """Does nothing: the developer's class manages its own size."""

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return _entries(self._memory.search(query, limit))

    def snapshot(self) -> list[MemoryEntry]:
        return _entries(self._memory.snapshot())


MODEL_FREE: dict[str, Callable[[], Memory]] = {
    "retrieval": RetrievalMemory,
    "recent": RecentMemory,
    "flat": FlatMemory,
    "graph": GraphMemory,
}


def memory_specs(custom: str | None, model: Model | None, settings: EvalSettings) -> dict[str, MemorySpec]:
    found = {name: MemorySpec(make, BudgetedReader) for name, make in MODEL_FREE.items()}
    free_text = partial(MemoryAgent, LlmReader(model, settings)) if model else BudgetedReader
    if model:
        found["notes"] = MemorySpec(partial(NotesMemory, model, settings), free_text)
    if custom:
        make = import_class(custom, "--memory")
        if missing := [method for method in METHODS if not callable(getattr(make, method, None))]:
            raise InputError(f"{custom} has no method {missing[0]}. docs/studies/quality.md has an example.")
        found[custom] = MemorySpec(partial(CustomMemory, make), free_text, scored=model is not None)
        if not model:
            warn(f"{custom} is measured, but gets no task score: only a --model can answer from text in any form.")
    return found


def _entries(found: Iterable[Any]) -> list[MemoryEntry]:
    texts = [entry.text if isinstance(entry, MemoryEntry) else entry for entry in found]
    if isinstance(found, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError("search and snapshot should each return a list of strings")
    return [MemoryEntry(text, ()) for text in texts]
