"""Finds an agent by the name given to `--agent`."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from personaworlds.console import say
from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.harness.agents.baselines import OracleAgent, PopularityAgent, RandomAgent, RecentAgent
from personaworlds.harness.agents.budgeted_reader import BudgetedReader
from personaworlds.harness.agents.custom import custom_agent, import_class
from personaworlds.harness.agents.entry_reader import EntryReader
from personaworlds.harness.agents.evidence import EvidenceAgent
from personaworlds.harness.agents.llm_reader import LlmReader, LongContextAgent, MemoryAgent
from personaworlds.harness.agents.questions_only import QuestionsOnlyAgent
from personaworlds.harness.agents.rules.agent import RulesAgent
from personaworlds.harness.agents.tool_calling import ToolCallingAgent
from personaworlds.harness.history import Row
from personaworlds.harness.memories.graph.memory import GraphMemory
from personaworlds.harness.memories.learned.memory import LearnedMemory
from personaworlds.harness.memories.learned.policy import LEARNED, load_policy
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.harness.memories.mem0 import Mem0Memory, load_mem0
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.model_calls import cached_model
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.task_set import TaskSet
from personaworlds.models.client import Model
from personaworlds.models.embedder import prepare_embedder
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.settings.writer import CONNECTION

MODEL_FREE = ("random", "no-history", "questions-only", "recent", "recommender", "evidence", "graph", "rules", "oracle")
WITH_MODEL = ("long-context", "text-memory", "rag", "mem0", "tools")
BUILT_IN = (*MODEL_FREE, LEARNED, *WITH_MODEL)
SPENDING_CAPS = {"max_calls", "max_tokens"}


def find_agent(name: str, task_set: TaskSet, settings: EvalSettings, out: Path) -> AgentSpec:
    """Returns a built-in agent, or a developer's own named as `module:Class`. A model's replies are cached in `out`."""
    if name not in BUILT_IN and ":" not in name:
        known = ", ".join(BUILT_IN)
        raise InputError(f"There is no agent {name!r}. Give your own as module:Class, or one of: {known}.")
    if name == LEARNED:
        return learned_agent(cached_model(settings.model, out), settings)
    if settings.policy:
        raise InputError(f"The agent {name} takes no --policy. Leave it out, or pass --agent {LEARNED}.")
    if name in WITH_MODEL:
        if model := cached_model(settings.model, out):
            return model_agent(name, model, settings)
        raise InputError(f"The agent {name} needs --model NAME, and --base-url URL for a server other than OpenAI.")
    if settings.model.model:
        raise InputError(f"The agent {name} takes no --model. These do: {', '.join(WITH_MODEL)}, {LEARNED}.")
    return model_free_agent(name, task_set) if name in MODEL_FREE else custom_agent(import_class(name, "--agent"), name)


def model_free_agent(name: str, task_set: TaskSet) -> AgentSpec:
    if name in ("oracle", "no-history"):  # They observe nothing, so one instance serves every user.
        agent = OracleAgent(task_set.answer_keys()) if name == "oracle" else PopularityAgent(task_set.release)
        return AgentSpec(name, lambda: agent, reads_history=False)
    if name == "graph":
        return AgentSpec(name, lambda: BudgetedReader(GraphMemory()))
    if name == "recommender":
        # Imported here, so that the other agents do not wait for scikit-learn.
        from personaworlds.harness.agents.recommender import RecommenderAgent

        return AgentSpec(name, RecommenderAgent)
    makers: dict[str, Callable[[], Agent]] = {
        "random": RandomAgent,
        "questions-only": lambda: QuestionsOnlyAgent(task_set.release),
        "recent": RecentAgent,
        "evidence": EvidenceAgent,
        "rules": RulesAgent,
    }
    return AgentSpec(name, makers[name], reads_history=name not in ("random", "questions-only"))


def learned_agent(model: Model | None, settings: EvalSettings) -> AgentSpec:
    """A saved policy's memory, read by a model or else by the reader that it was trained with."""
    embed = text_vectors(settings.embedder)
    policy = load_policy(settings.policy, embed.embedder)
    weights, budget = policy.matrix, settings.memory_entries or policy.budget
    details = {"policy": hashlib.sha256(policy.to_bytes()).hexdigest()[:16], "memory_entries": budget}

    def make() -> Agent:
        memory = LearnedMemory(weights, budget, embed)
        return MemoryAgent(LlmReader(model, settings), memory) if model else EntryReader(memory, embed)

    return AgentSpec(LEARNED, make, model, details=(_model_details(settings) if model else {}) | details)


def model_agent(name: str, model: Model, settings: EvalSettings) -> AgentSpec:
    reader = LlmReader(model, settings)
    details = _model_details(settings)
    if name == "mem0":
        load_mem0()
        embedder = prepare_embedder(TopicsSettings(embedder=settings.embedder), say)
        details["embedder"] = embedder.fingerprint
    makers: dict[str, Callable[[], Agent]] = {
        "long-context": lambda: LongContextAgent(reader, RetrievalMemory()),
        "text-memory": lambda: MemoryAgent(reader, NotesMemory(model, settings)),
        "rag": lambda: MemoryAgent(reader, RetrievalMemory()),
        "mem0": lambda: MemoryAgent(reader, Mem0Memory(model, embedder)),
        "tools": lambda: ToolCallingAgent(reader),
    }
    return AgentSpec(name, makers[name], model, details=details)


def _model_details(settings: EvalSettings) -> Row:
    return settings.model_dump(
        mode="json", exclude={"judge": True, "policy": True, "model": CONNECTION | SPENDING_CAPS}
    )
