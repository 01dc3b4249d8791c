"""The compared ways to search a memory, and their scores with one reader and equal budgets."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from personaworlds.harness.agents.budgeted_reader import answer_from, fit_budget, retrieve
from personaworlds.harness.history import Row, VisibleHistory
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.graph.search import search_flat, search_with_edges, search_without_edges
from personaworlds.harness.memories.graph.store import GraphStore
from personaworlds.harness.replay import histories_with_questions, replay
from personaworlds.harness.scoring.score_answer import score_answer
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN
from personaworlds.harness.task_set import TaskSet
from personaworlds.harness.terms import terms_of_each

GRAPH = "graph"
ARMS: dict[str, Callable[[GraphStore, str, int], list[MemoryEntry]]] = {
    GRAPH: search_with_edges,
    "no_edges": search_without_edges,
    "flat": search_flat,
    "pruned": partial(search_flat, pruned=True),
    "retrieval": lambda store, query, limit: store.events.search(query, limit),
}
# In tokens: about three lines, ten and thirty.
BUDGETS = (100, 300, 1000)


def score_arms(task_set: TaskSet) -> pl.DataFrame:
    """A row for each task, arm and budget."""
    users, keys = histories_with_questions(task_set.release, task_set.questions), task_set.answer_keys()
    return pl.DataFrame([row for history, questions in users for row in _score_user(history, questions, keys)])


def _score_user(history: VisibleHistory, questions: pl.DataFrame, keys: dict[str, Row]) -> Iterator[Row]:
    """The arms search one store, so they differ only in what they take from it."""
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
                score = score_answer(answer_from(question, context), keys[question["task_id"]]).corrected
                tokens = sum(len(entry.text) for entry in context) / CHARACTERS_PER_TOKEN
                yield task | {"memory": arm, "budget": budget, "score": score, "tokens": tokens}


def _warm_tag_cache(history: VisibleHistory, questions: pl.DataFrame) -> None:
    """Splitting tags into words is cheap in bulk, and the results are cached. This changes no answer."""
    tags = "#" + history.timeline["tags"].explode().drop_nulls().unique().str.replace_all(r"\W", "")
    said = history.timeline["messages"].explode().struct.field("text").drop_nulls()
    asked = [*questions["prompt"], *questions["options"].explode()]
    terms_of_each([" ".join([*tags, *said, *history.timeline["text"], *asked])])
