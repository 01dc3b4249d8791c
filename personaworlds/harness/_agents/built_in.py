"""The built-in agents by name."""

from collections.abc import Callable
from functools import partial

from personaworlds.harness._agents.baselines import NoHistory, Oracle, Random, Recent
from personaworlds.harness._agents.budgeted import BudgetedReader
from personaworlds.harness._agents.crowd import Crowd
from personaworlds.harness._agents.evidence import Evidence
from personaworlds.harness._agents.reading import LongContext, Reader, Remembering
from personaworlds.harness._agents.tools import ToolUser
from personaworlds.harness._asking import Agent, Entrant
from personaworlds.harness._exam import Exam
from personaworlds.harness._memories.graph import GraphMemory
from personaworlds.harness._memories.mem0 import Mem0Memory, load_mem0
from personaworlds.harness._memories.notes import NotesMemory
from personaworlds.harness._memories.retrieval import RetrievalMemory
from personaworlds.harness._settings import EvalSettings
from schemas.settings.writer import CONNECTION
from transforms.interests.embedder import Embedder
from transforms.models import Model

MODEL_FREE = ("random", "no-history", "recent", "evidence", "graph", "oracle")
WITH_MODEL = ("long-context", "text-memory", "rag", "mem0", "tools")


def model_free_entrant(name: str, exam: Exam) -> Entrant:
    if name == "oracle":
        keys = {key["task_id"]: key for key in exam.tasks.iter_rows(named=True)}
        return Entrant(name, partial(Oracle, keys), reads_history=False)
    if name == "no-history":
        return Entrant(name, partial(NoHistory, Crowd(exam.release)), reads_history=False)
    makers: dict[str, Callable[[], Agent]] = {
        "random": Random,
        "recent": Recent,
        "evidence": Evidence,
        "graph": lambda: BudgetedReader(GraphMemory()),
    }
    return Entrant(name, makers[name], reads_history=name != "random")


def model_entrant(name: str, model: Model, settings: EvalSettings, embedder: Callable[[], Embedder]) -> Entrant:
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
    return Entrant(name, makers[name], model, details=details)
