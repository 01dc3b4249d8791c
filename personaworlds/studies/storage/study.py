"""Runs the storage study: which chats each gate admits to a small memory, and what the memory then retains."""

from collections.abc import Callable
from functools import partial

import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.console import counted, say, warn
from personaworlds.harness.model_calls import OverBudget, cached_model
from personaworlds.harness.scoring.bootstrap import group_means
from personaworlds.models.embedder import prepare_embedder
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.vocabulary import Split
from personaworlds.studies.interface import Panel, StudyResult, StudySettings
from personaworlds.studies.storage.fitting import MAX_TRAIN_USERS, ONLINE, VARIANTS, fit_gates
from personaworlds.studies.storage.gate_scores import gate_scores, shift_scores
from personaworlds.studies.storage.gates.base import Gate, GatedMemory
from personaworlds.studies.storage.gates.llm import ContextLlmGate, GreedyLlmGate, StructureLlmGate
from personaworlds.studies.storage.memories import MemoryFactory, memory_factory
from personaworlds.studies.storage.retention import retentions
from personaworlds.studies.storage.user_chats import UserChats, load_user_chats

UNIVERSAL = "universal"
AFTER_SHIFT = "just after a shift"
MODEL_FORMS = {
    "greedy (model)": GreedyLlmGate,
    "context (model)": ContextLlmGate,
    "structure (model)": StructureLlmGate,
}

Decisions = dict[str, list[set[int]]]
"""By gate, and then for each test user, the `seq` of each chat that the gate admitted."""


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    harness = settings.harness
    if harness.model.base_url and not harness.model.model:
        raise InputError("--base-url needs --model NAME. Without either, only the embedding forms are run.")
    model = cached_model(harness.model, settings.out)
    embedder = prepare_embedder(TopicsSettings(embedder=harness.embedder), warn)
    new_memory = memory_factory(settings.memory, model, harness, embedder)
    test = load_user_chats(release, Split.TEST, settings.users)
    train = load_user_chats(release, Split.TRAIN, min(settings.users or MAX_TRAIN_USERS, MAX_TRAIN_USERS))
    say(f"Fitting on {counted(len(train), 'train user')}, to score on {counted(len(test), 'test user')}.")
    try:
        forms = {name: partial(form, model, harness) for name, form in MODEL_FORMS.items()} if model else {}
        prompted = {name: decide(form, test) for name, form in forms.items()}  # First, so a bad address fails at once.
        with threadpool_limits(1, "blas"):  # A product's last bits depend on the threads.
            fitted = {name: decide(new_gate, test) for name, new_gate in fit_gates(train, embedder).items()}
        universal = [set(user.truth["seq"]) for user in test]
        oracle = [set(user.truth.filter("worth_keeping")["seq"]) for user in test]
        decisions = {UNIVERSAL: universal, "oracle": oracle} | fitted | prompted
        retention = _retention(decisions, new_memory, test)
    except OverBudget:
        raise Failure(
            "The model's budget is spent. Lower --users, or raise model.max_calls and model.max_tokens with --set. "
            "The replies so far are cached."
        ) from None
    if model:
        model.finish()
        if failed := ", ".join(f"{count} {reason}" for reason, count in model.usage.failed_calls.items()):
            warn(f"Calls to the model failed: {failed}. A chat without a verdict was stored, and is scored so.")
    stored = {name: _with_truth(admitted, test) for name, admitted in decisions.items()}
    return _result(gate_scores(stored, against=ONLINE), shift_scores(stored), retention)


def decide(new_gate: Callable[[], Gate], users: list[UserChats]) -> list[set[int]]:
    """Returns the `seq` of each user's admitted chats, from a new gate per user. Every budget reuses them."""
    return [{chat["seq"] for chat in filter(new_gate(), user.chats)} for user in users]


def _with_truth(admitted: list[set[int]], test: list[UserChats]) -> pl.DataFrame:
    pairs = zip(admitted, test, strict=True)
    return pl.concat(user.truth.with_columns(stored=pl.col("seq").is_in(list(seqs))) for seqs, user in pairs)


def _retention(decisions: Decisions, new_memory: MemoryFactory, test: list[UserChats]) -> pl.DataFrame:
    """Mean retention by gate and budget. `gain` is over `universal`, which stores all, for the same user and budget."""

    def retained(admitted: set[int], user: UserChats) -> dict[int, float | None]:
        return retentions(lambda: GatedMemory(new_memory(user.facts), admitted), user.chats, user.facts)

    rows = [
        (name, user.user_id, budget, share)
        for name, by_user in decisions.items()
        if name not in VARIANTS
        for admitted, user in zip(by_user, test, strict=True)
        for budget, share in retained(admitted, user).items()
    ]
    schema = {"gate": pl.String, "user_id": pl.String, "budget": pl.Int64, "retention": pl.Float64}
    ungated = pl.col("retention").filter(pl.col("gate") == UNIVERSAL).first().over("user_id", "budget")
    users = pl.DataFrame(rows, schema, orient="row").with_columns(gain=pl.col("retention") - ungated)
    by = ["gate", "budget"]
    return group_means(users, by, "retention").join(group_means(users, by, "gain"), on=by, maintain_order="left")


def _result(gates: pl.DataFrame, shift: pl.DataFrame, retention: pl.DataFrame) -> StudyResult:
    both = pl.concat([gates.filter(chats="all"), shift.with_columns(chats=pl.lit(AFTER_SHIFT))], how="diagonal")
    f1_panel = Panel("Gates", both.filter(~pl.col("gate").is_in(VARIANTS)), "gate", "f1", "chats", "", "F1")
    retention_panel = Panel("Retention", retention, "budget", "retention", "gate", "budget, in entries", "retention")
    return StudyResult({"gates": gates, "shift": shift, "retention": retention}, [f1_panel, retention_panel])
