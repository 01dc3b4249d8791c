"""Runs the graph study: scores each way to search a memory with one reader and equal budgets, and compares them."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from personaworlds.harness.agents.budgeted_reader import answer_from, fit_budget, retrieve
from personaworlds.harness.history import Row, VisibleHistory
from personaworlds.harness.labelled_tasks import RECALL_TYPES, memory_tasks
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.graph.memory import search_flat, search_with_edges, search_without_edges
from personaworlds.harness.memories.graph.store import GraphStore
from personaworlds.harness.replay import histories_for, replay
from personaworlds.harness.scoring.bootstrap import group_means
from personaworlds.harness.scoring.score_answer import score_answer
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN
from personaworlds.harness.task_set import TaskSet
from personaworlds.harness.terms import terms_of_each
from personaworlds.reader.release import Release
from personaworlds.studies.interface import Panel, StudyResult, StudySettings
from personaworlds.transforms.text.tokenizer import contains_phrase

# The budget, in tokens, for the tables by history length and by task type.
MAIN_BUDGET = 300
# The questions are split into this many quantile bins by the length of the history before them.
HISTORY_BINS = 4
SCORE = "score, corrected for chance"

GRAPH = "graph"
ARMS: dict[str, Callable[[GraphStore, str, int], list[MemoryEntry]]] = {
    GRAPH: search_with_edges,
    "no_edges": search_without_edges,
    "flat": search_flat,
    "pruned": partial(search_flat, pruned=True),
    "retrieval": lambda store, query, limit: store.events.search(query, limit),
}
# In tokens: room for about 3, 10 and 30 lines.
BUDGETS = (100, 300, 1000)


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    return tabulate(score_arms(memory_tasks(release, users=settings.users)))


def tabulate(rows: pl.DataFrame) -> StudyResult:
    rows = _with_leads(rows)
    main = rows.filter(budget=MAIN_BUDGET)
    by = ["about", "budget", "memory"]
    tokens = rows.group_by(by).agg(pl.mean("tokens").round().cast(pl.Int64))
    leads = group_means(rows.filter(pl.col("memory") != GRAPH), by, "lead", "weight")
    budgets = group_means(rows, by, "score", "weight").join(tokens, on=by, maintain_order="left")
    budgets = budgets.join(leads, on=by, how="left", maintain_order="left")
    growth = group_means(main.sort("events", maintain_order=True), ["about", "events", "memory"], "score", "weight")
    panels = [
        Panel(f"{about.title()}, {title}", table.filter(about=about), x, "score", "memory", label, SCORE, x == "budget")
        for about in rows["about"].unique(maintain_order=True)
        for title, table, x, label in (
            (f"at {MAIN_BUDGET} tokens", growth, "events", "events before the question"),
            ("by budget", budgets, "budget", "budget in tokens"),
        )
    ]
    history, types = _leads(main, ["about", "events"]), _leads(main, ["about", "type"])
    return StudyResult({"budgets": budgets, "history": history, "types": types}, panels)


def _with_leads(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `lead`, the graph's score minus this row's, and a `weight` that makes types equal, as in `overall`."""
    about = pl.when(pl.col("type").is_in(RECALL_TYPES)).then(pl.lit("recall")).otherwise(pl.lit("tastes"))
    history_bin = ((pl.col("events").rank("min") - 1) * HISTORY_BINS // pl.len()).over("about")
    graph = pl.col("score").filter(pl.col("memory") == GRAPH).first().over("task_id", "budget")
    return (
        rows.with_columns(about=about, lead=graph - pl.col("score"), weight=1 / pl.len().over("type"))
        .with_columns(history_bin=history_bin)
        .with_columns(pl.median("events").over("about", "history_bin").cast(pl.Int64))
        .sort("about", "budget", descending=[True, False], maintain_order=True)
    )


def _leads(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """A table of the graph's mean score, and of its lead over each other arm."""
    own = rows.filter(memory=GRAPH).rename({"score": GRAPH})
    table = own.group_by(by).agg(tasks=pl.len()).join(group_means(own, by, GRAPH, "weight"), on=by)
    for arm in list(ARMS)[1:]:
        other = rows.filter(memory=arm).rename({"lead": f"over_{arm}"})
        table = table.join(group_means(other, by, f"over_{arm}", "weight"), on=by)
    return table.sort(by, descending=[True, False])


def score_arms(task_set: TaskSet) -> pl.DataFrame:
    """Returns a score for each task, budget and arm. An arm is one of the ways to search in `ARMS`."""
    users, keys = histories_for(task_set.release, task_set.questions), task_set.answer_keys()
    return pl.DataFrame([row for history, questions in users for row in _score_user(history, questions, keys)])


def _score_user(history: VisibleHistory, questions: pl.DataFrame, keys: dict[str, Row]) -> Iterator[Row]:
    """Yields one user's scores. All arms search one store, so they differ only in what they take from it."""
    store, n_events = GraphStore(), 0
    _warm_tag_cache(history, questions)
    for events, question in replay(history, questions):
        for event in events:
            store.add(event)
        n_events += len(events)
        task = {name: question[name] for name in ("user_id", "task_id", "type")} | {"events": n_events}
        for arm, search in ARMS.items():
            found = retrieve(question, partial(search, store))
            for budget in BUDGETS:
                context = fit_budget(found, budget)
                score = _score(question, context, keys[question["task_id"]])
                tokens = sum(len(entry.text) for entry in context) / CHARACTERS_PER_TOKEN
                yield task | {"memory": arm, "budget": budget, "score": score, "tokens": tokens}


def _score(question: Row, context: list[MemoryEntry], key: Row) -> float:
    """A question of recall counts as answered if its value is in the context, as no rule could pick it out."""
    if question["type"] in RECALL_TYPES:
        return float(any(contains_phrase(entry.text, key["must_say"][0]) for entry in context))
    return score_answer(answer_from(question, context), key).corrected


def _warm_tag_cache(history: VisibleHistory, questions: pl.DataFrame) -> None:
    """Splits all of a user's tags into words at once, which is faster than one by one. This changes no answer."""
    tags = "#" + history.timeline["tags"].explode().drop_nulls().unique().str.replace_all(r"\W", "")
    said = history.timeline["messages"].explode().struct.field("text").drop_nulls()
    asked = [*questions["prompt"], *questions["options"].explode()]
    terms_of_each([" ".join([*tags, *said, *history.timeline["text"], *asked])])
