"""The built-in agents by name."""

from collections.abc import Callable
from functools import partial

from personaworlds.harness.agents.baselines import NoHistory, Oracle, Random, Recent
from personaworlds.harness.agents.budgeted import BudgetedReader
from personaworlds.harness.agents.crowd import Crowd
from personaworlds.harness.agents.evidence import Evidence
from personaworlds.harness.agents.reading import LongContext, Reader, Remembering
from personaworlds.harness.agents.tools import ToolUser
from personaworlds.harness.asking import Agent, AgentSpec
from personaworlds.harness.memories.graph import GraphMemory
from personaworlds.harness.memories.mem0 import Mem0Memory, load_mem0
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.task_set import TaskSet
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import CONNECTION
from personaworlds.transforms.topics.embedder import Embedder

MODEL_FREE = ("random", "no-history", "recent", "evidence", "graph", "oracle")
WITH_MODEL = ("long-context", "text-memory", "rag", "mem0", "tools")


def model_free_entrant(name: str, exam: TaskSet) -> AgentSpec:
    if name == "oracle":
        keys = {key["task_id"]: key for key in exam.tasks.iter_rows(named=True)}
        return AgentSpec(name, partial(Oracle, keys), reads_history=False)
    if name == "no-history":
        return AgentSpec(name, partial(NoHistory, Crowd(exam.release)), reads_history=False)
    makers: dict[str, Callable[[], Agent]] = {
        "random": Random,
        "recent": Recent,
        "evidence": Evidence,
        "graph": lambda: BudgetedReader(GraphMemory()),
    }
    return AgentSpec(name, makers[name], reads_history=name != "random")


def model_entrant(name: str, model: Model, settings: EvalSettings, embedder: Callable[[], Embedder]) -> AgentSpec:
    reader = Reader(model, settings)
    details = settings.model_dump(
        mode="json", exclude={"judge": True, "model": CONNECTION | {"max_calls", "max_tokens"}}
    )
    if name == "mem0":
        load_mem0()
        vectors = embedder()
        details["embedder"] = vectors.fingerprint
    makers: dict[str, Callable[[], Agent]] = {
        "long-context": lambda: LongContext(reader, RetrievalMemory()),
        "text-memory": lambda: Remembering(reader, NotesMemory(model, settings)),
        "rag": lambda: Remembering(reader, RetrievalMemory()),
        "mem0": lambda: Remembering(reader, Mem0Memory(model, vectors)),
        "tools": lambda: ToolUser(reader),
    }
    return AgentSpec(name, makers[name], model, details=details)
