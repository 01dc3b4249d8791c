"""The memory behind the gates."""

from collections.abc import Callable

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory
from personaworlds.harness.memories.graph.memory import GraphMemory
from personaworlds.harness.memories.mem0 import Mem0Memory, load_mem0
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.errors import InputError
from personaworlds.studies.storage.fact_memory import FactMemory
from personaworlds.transforms.topics.embedder import Embedder

MemoryFactory = Callable[[list[Row]], Memory]
"""Makes a memory from one user's facts, which only `facts` reads."""


def memory_factory(name: str | None, model: Model | None, settings: EvalSettings, embedder: Embedder) -> MemoryFactory:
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
