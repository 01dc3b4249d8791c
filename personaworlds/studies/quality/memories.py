"""The memories that are measured, each with what answers from it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from personaworlds.console import warn
from personaworlds.harness.agents.budgeted import BudgetedReader
from personaworlds.harness.agents.custom import imported
from personaworlds.harness.agents.reading import Reader, Remembering
from personaworlds.harness.history import Row
from personaworlds.harness.memories import Entry, Memory
from personaworlds.harness.memories.graph import FlatMemory, GraphMemory
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.errors import InputError
from personaworlds.studies.quality.sittings import Candidate

# About the last sixth of a simulated user's history: a memory that is up to date by forgetting.
RECENT_ENTRIES = 200
METHODS = ("add", "search", "snapshot")


class RecentMemory(RetrievalMemory):
    def add(self, event: Row) -> None:
        super().add(event)
        self.evict(RECENT_ENTRIES)


class OwnMemory:
    """A user's class, whose entries are plain texts, as one of the harness's memories."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._memory = make()

    def add(self, event: Row) -> None:
        self._memory.add(event)

    def evict(self, keep: int) -> None:
        """It is measured as it keeps itself."""

    def search(self, query: str, limit: int) -> list[Entry]:
        return _entries(self._memory.search(query, limit))

    def snapshot(self) -> list[Entry]:
        return _entries(self._memory.snapshot())


MODEL_FREE: dict[str, Callable[[], Memory]] = {
    "retrieval": RetrievalMemory,
    "recent": RecentMemory,
    "flat": FlatMemory,
    "graph": GraphMemory,
}


def candidates(own: str | None, model: Model | None, settings: EvalSettings) -> dict[str, Candidate]:
    found = {name: Candidate(make, BudgetedReader) for name, make in MODEL_FREE.items()}
    free_text = partial(Remembering, Reader(model, settings)) if model else BudgetedReader
    if model:
        found["notes"] = Candidate(partial(NotesMemory, model, settings), free_text)
    if own:
        found[own] = Candidate(partial(OwnMemory, _own_class(own)), free_text, scored=model is not None)
        if not model:
            warn(f"{own} is measured, but gets no task score: only a --model can answer from text in any form.")
    return found


def _own_class(name: str) -> Any:
    make = imported(name, "--memory")
    if missing := [method for method in METHODS if not callable(getattr(make, method, None))]:
        raise InputError(f"{name} has no method {missing[0]}. docs/studies/quality.md has an example.")
    return make


def _entries(found: Iterable[Any]) -> list[Entry]:
    texts = [entry.text if isinstance(entry, Entry) else entry for entry in found]
    if isinstance(found, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError("search and snapshot should each return a list of strings")
    return [Entry(text, ()) for text in texts]
