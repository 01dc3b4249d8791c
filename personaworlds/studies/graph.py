"""A memory that keeps its evidence against others that do not, with one reader and equal budgets."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from personaworlds.harness.agents.budgeted import look_up, read, within
from personaworlds.harness.history import History, Row, histories
from personaworlds.harness.memories import Entry
from personaworlds.harness.memories.graph.search import flat, with_edges, without_edges
from personaworlds.harness.memories.graph.store import Store
from personaworlds.harness.scoring.intervals import means
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN
from personaworlds.harness.task_set import TaskSet, set_exam
from personaworlds.harness.terms import terms_of_all
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.studies.findings import Findings, Panel
from personaworlds.transforms.tasks.scoring import score_answer

GRAPH = "graph"
ARMS: dict[str, Callable[[Store, str, int], list[Entry]]] = {
    GRAPH: with_edges,
    "no_edges": without_edges,
    "flat": flat,
    "pruned": partial(flat, pruned=True),
    "retrieval": lambda store, query, limit: store.events.search(query, limit),
}
# The types that turn on what the user likes now, and those that turn on what they once said.
TASTES = (
    *("ai_directive", "feed_ranking", "forget_request", "local_suggestion"),
    *("personal_reply", "post_alert", "reversal", "short_term_intent"),
)
RECALL = ("false_memory", "unshared_fact")
# In tokens: about three lines, ten and thirty. The tables by history and by type are for the middle one.
BUDGETS, MAIN_BUDGET = (100, 300, 1000), 300
# The questions fall into this many equal groups by the length of the history before them.
STAGES = 4
SCORE = "score, corrected for chance"


def study(release: Release, arguments: Namespace) -> Findings:
    offered = set(set_exam(release).tasks["type"])
    if not (types := [name for name in (*TASTES, *RECALL) if name in offered]):
        raise InputError("This release has no tasks on tastes or on chats. Build it from more rows for each user.")
    return findings(marks(set_exam(release, types, users=arguments.users)))


def findings(rows: pl.DataFrame) -> Findings:
    rows = _compared(rows)
    main = rows.filter(budget=MAIN_BUDGET)
    by = ["about", "budget", "memory"]
    budgets = means(rows, by, "score", "weight").join(
        rows.group_by(by).agg(pl.mean("tokens").round().cast(pl.Int64)), on=by, maintain_order="left"
    )
    budgets = budgets.join(
        means(rows.filter(pl.col("memory") != GRAPH), by, "lead", "weight"), on=by, how="left", maintain_order="left"
    )
    growth = means(main.sort("events", maintain_order=True), ["about", "events", "memory"], "score", "weight")
    panels = [
        Panel(f"{about.title()}, {title}", table.filter(about=about), x, "score", "memory", label, SCORE, x == "budget")
        for about in rows["about"].unique(maintain_order=True)
        for title, table, x, label in (
            (f"at {MAIN_BUDGET} tokens", growth, "events", "events before the question"),
            ("by budget", budgets, "budget", "budget in tokens"),
        )
    ]
    tables = {
        "budgets": budgets,
        "history": _leads(main, ["about", "events"]),
        "types": _leads(main, ["about", "type"]),
    }
    return Findings(tables, panels)


def _compared(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row with the graph's lead on the same task. Every type weighs the same, as in a run's `overall`."""
    about = pl.when(pl.col("type").is_in(RECALL)).then(pl.lit("recall")).otherwise(pl.lit("tastes"))
    stage = ((pl.col("events").rank("min") - 1) * STAGES // pl.len()).over("about")
    graph = pl.col("score").filter(pl.col("memory") == GRAPH).first().over("task_id", "budget")
    return (
        rows.with_columns(about=about, lead=graph - pl.col("score"), weight=1 / pl.len().over("type"))
        .with_columns(stage=stage)
        .with_columns(pl.median("events").over("about", "stage").cast(pl.Int64))
        .sort("about", "budget", descending=[True, False], maintain_order=True)
    )


def _leads(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """The graph's score, and its lead over each other arm."""
    own = rows.filter(memory=GRAPH).rename({"score": GRAPH})
    table = own.group_by(by).agg(tasks=pl.len()).join(means(own, by, GRAPH, "weight"), on=by)
    for arm in list(ARMS)[1:]:
        other = rows.filter(memory=arm).rename({"lead": f"over_{arm}"})
        table = table.join(means(other, by, f"over_{arm}", "weight"), on=by)
    return table.sort(by, descending=[True, False])


def marks(exam: TaskSet) -> pl.DataFrame:
    """A row for each task, arm and budget."""
    keys = exam.tasks.partition_by("user_id", as_dict=True)
    questions = exam.questions.partition_by("user_id", as_dict=True)
    lives = histories(exam.release, [str(user) for (user,) in keys], exam.tasks.select(pl.max("asked_at")).item())
    return pl.DataFrame([row for user, life in lives for row in _sitting(life, questions[user,], keys[user,])])


def _sitting(history: History, questions: pl.DataFrame, keys: pl.DataFrame) -> Iterator[Row]:
    """The arms read one store, so they differ only in what they take from it."""
    store, events, seen = Store(), list(history.events()), 0
    _split_tags(history, questions)
    for question, key in zip(questions.iter_rows(named=True), keys.iter_rows(named=True), strict=True):
        while seen < len(events) and events[seen]["ts"] < question["asked_at"]:
            store.add(events[seen])
            seen += 1
        question |= history.situation(question["asked_at"])
        task = {name: key[name] for name in ("user_id", "task_id", "type")} | {"events": seen}
        for arm, search in ARMS.items():
            found = look_up(question, partial(search, store))
            for budget in BUDGETS:
                handed = within(found, budget)
                score = score_answer(read(question, handed), key).corrected
                tokens = sum(len(entry.text) for entry in handed) / CHARACTERS_PER_TOKEN
                yield task | {"memory": arm, "budget": budget, "score": score, "tokens": tokens}


def _split_tags(history: History, questions: pl.DataFrame) -> None:
    """Splitting tags into words is cheap in bulk and is remembered. It changes no answer."""
    tags = "#" + history.timeline["tags"].explode().drop_nulls().unique().str.replace_all(r"\W", "")
    said = history.timeline["messages"].explode().struct.field("text").drop_nulls()
    asked = [*questions["prompt"], *questions["options"].explode()]
    terms_of_all([" ".join([*tags, *said, *history.timeline["text"], *asked])])
