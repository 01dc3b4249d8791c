"""Personalized storage: which chats a gate lets into a small memory, and what the memory then retains."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.console import counted, say, warn
from personaworlds.harness.asking import OverBudget
from personaworlds.harness.scoring.intervals import means
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.models.embedder import prepare_embedder
from personaworlds.pipeline.cli.eval_settings import cached_model, eval_settings, results_folder
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.vocabulary import Split
from personaworlds.studies.findings import Findings, Panel
from personaworlds.studies.storage.fitting import MOST_TRAIN_USERS, ONLINE, VARIANTS, fit_gates
from personaworlds.studies.storage.gates import Gate, Gated, Listed, Universal
from personaworlds.studies.storage.gates.asking import AskContext, AskGreedy, AskStructure
from personaworlds.studies.storage.lives import Life, lives
from personaworlds.studies.storage.memories import NewMemory, memory_maker
from personaworlds.studies.storage.retention import retentions
from personaworlds.studies.storage.scores import gate_scores, shift_scores

UNIVERSAL = "universal"
MODEL_FORMS = {"greedy (model)": AskGreedy, "context (model)": AskContext, "structure (model)": AskStructure}

Decisions = dict[str, list[Listed]]
"""By gate, the chats that it admitted of each test user."""


def study(release: Release, arguments: Namespace) -> Findings:
    settings = eval_settings(arguments)
    if settings.model.base_url and not settings.model.model:
        raise InputError("--base-url needs --model NAME. Without either, only the embedding forms are run.")
    model = cached_model(settings.model, results_folder(arguments.out)) if settings.model.model else None
    embedder = prepare_embedder(TopicsSettings(embedder=settings.embedder), warn)
    new_memory = memory_maker(arguments.memory, model, settings, embedder)
    test = lives(release, Split.TEST, arguments.users)
    train = lives(release, Split.TRAIN, min(arguments.users or MOST_TRAIN_USERS, MOST_TRAIN_USERS))
    say(f"Fitting on {counted(len(train), 'train user')}, to score on {counted(len(test), 'test user')}.")
    try:
        asked = _model_forms(model, settings, test) if model else {}  # First, as a wrong address should fail at once.
        with threadpool_limits(1, "blas"):  # A product's last bits depend on the threads.
            fitted = {name: decide(new_gate, test) for name, new_gate in fit_gates(train, embedder).items()}
        oracle = [Listed(set(life.truth.filter("worth_keeping")["seq"])) for life in test]
        decisions = {UNIVERSAL: decide(Universal, test), "oracle": oracle} | fitted | asked
        retention = _retention(decisions, new_memory, test)
    except OverBudget:
        raise Failure(
            "The model's budget is spent. Lower --users, or raise model.max_calls and model.max_tokens with --set. "
            "The replies so far are cached."
        ) from None
    if model:
        _finish(model)
    stored = {name: _with_truth(admitted, test) for name, admitted in decisions.items()}
    return _findings(gate_scores(stored, against=ONLINE), shift_scores(stored), retention)


def decide(new_gate: Callable[[], Gate], users: list[Life]) -> list[Listed]:
    """A new gate for each user. It decides once, and its decisions are replayed at every budget."""
    return [Listed({chat["seq"] for chat in filter(new_gate().admits, life.chats)}) for life in users]


def _model_forms(model: Model, settings: EvalSettings, test: list[Life]) -> Decisions:
    return {name: decide(partial(form, model, settings), test) for name, form in MODEL_FORMS.items()}


def _finish(model: Model) -> None:
    model.finish()
    if failed := model.usage.failed_calls:
        reasons = ", ".join(f"{count} {reason}" for reason, count in failed.items())
        warn(f"Calls to the model failed: {reasons}. A chat without a verdict was stored, and is scored so.")


def _with_truth(admitted: list[Listed], test: list[Life]) -> pl.DataFrame:
    pairs = zip(admitted, test, strict=True)
    return pl.concat(life.truth.with_columns(stored=pl.col("seq").is_in(list(gate.seqs))) for gate, life in pairs)


def _retention(decisions: Decisions, new_memory: NewMemory, test: list[Life]) -> pl.DataFrame:
    """`gain` is over `universal` for the same user and budget."""

    def retained(gate: Listed, life: Life) -> dict[int, float | None]:
        return retentions(lambda: Gated(new_memory(life.facts), gate), life.chats, life.facts)

    rows = [
        (name, life.user_id, budget, share)
        for name, admitted in decisions.items()
        if name not in VARIANTS
        for gate, life in zip(admitted, test, strict=True)
        for budget, share in retained(gate, life).items()
    ]
    schema = {"gate": pl.String, "user_id": pl.String, "budget": pl.Int64, "retention": pl.Float64}
    ungated = pl.col("retention").filter(pl.col("gate") == UNIVERSAL).first().over("user_id", "budget")
    users = pl.DataFrame(rows, schema, orient="row").with_columns(gain=pl.col("retention") - ungated)
    by = ["gate", "budget"]
    return means(users, by, "retention").join(means(users, by, "gain"), on=by, maintain_order="left")


def _findings(gates: pl.DataFrame, shift: pl.DataFrame, retention: pl.DataFrame) -> Findings:
    both = pl.concat(
        [gates.filter(chats="all"), shift.with_columns(chats=pl.lit("just after a shift"))], how="diagonal"
    )
    return Findings(
        {"gates": gates, "shift": shift, "retention": retention},
        [
            Panel("Gates", both.filter(~pl.col("gate").is_in(VARIANTS)), "gate", "f1", "chats", "", "F1"),
            Panel("Retention", retention, "budget", "retention", "gate", "budget, in entries", "retention"),
        ],
    )
