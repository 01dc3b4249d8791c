"""Episodes in which a policy keeps a small memory of one user, and is rewarded for what a fixed reader answers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from statistics import fmean
from typing import Any, NamedTuple

from personaworlds.harness.agents.entry_reader import read
from personaworlds.harness.history import Row
from personaworlds.harness.labelled_tasks import memory_tasks
from personaworlds.harness.memories.learned.pieces import CHUNK_EVENTS, ENTRY_CHARACTERS
from personaworlds.harness.memories.learned.vectors import TextVectors, text_vectors
from personaworlds.harness.replay import histories_for, replay
from personaworlds.harness.scoring.score_answer import score_answer
from personaworlds.harness.task_set import TaskSet
from personaworlds.reader.release import Release, open_release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.topics import DEFAULT_EMBEDDER
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import Split
from personaworlds.transforms.text.tokenizer import contains_phrase

DEFAULT_BUDGET = 20
# What the reader and the score need of a question and its key.
TASK_FIELDS = ("task_id", "type", "shape", "prompt", "options", "best", "gains", "chance", "must_say", "evidence_seqs")
QUESTION_FIELDS = ("task_id", "shape", "prompt", "options")
OPERATION_FIELDS = {"add": {"text"}, "update": {"entry", "text"}, "delete": {"entry"}, "nothing": set()}


class Step(NamedTuple):
    events: list[Row]
    tasks: list[Row]
    """Those that are asked after these events and before any other, with their keys."""


class Environment:
    """The episodes of one split's users, one for each user who has tasks on tastes or on chats."""

    def __init__(
        self,
        release: Release | str | os.PathLike[str],
        split: str = "train",
        *,
        budget: int = DEFAULT_BUDGET,
        users: int | None = None,
        embedder: str = DEFAULT_EMBEDDER,
    ) -> None:
        require_split_and_counts(split, budget=budget, users=1 if users is None else users)
        self._tasks = memory_tasks(release if isinstance(release, Release) else open_release(release), split, users)
        self._budget, self._embed = budget, text_vectors(embedder)

    def __len__(self) -> int:
        return self._tasks.tasks["user_id"].n_unique()

    def __iter__(self) -> Iterator["Episode"]:
        return (Episode(user_id, steps, self._budget, self._embed) for user_id, steps in user_steps(self._tasks))


class Episode:
    """Answer each `chunk` with `rewrite` or `apply` until `done`, and then read `reward`."""

    def __init__(self, user_id: str, steps: Sequence[Step], budget: int, embed: TextVectors) -> None:
        self.user_id, self.budget = user_id, budget
        self._steps, self._embed = steps, embed
        self.reset()

    def reset(self) -> None:
        """Starts again with an empty memory, for another trajectory."""
        self._position = 0
        self._memory: list[str] = []
        self._scores: list[float] = []

    @property
    def done(self) -> bool:
        return self._position == len(self._steps)

    @property
    def chunk(self) -> list[Row]:
        """The next events, as an agent observes them. None are left once the episode is done."""
        return [] if self.done else deepcopy(self._steps[self._position].events)

    @property
    def memory(self) -> list[str]:
        """The entries, from the one written longest ago."""
        return list(self._memory)

    @property
    def reward(self) -> float:
        """The mean score of the user's tasks, corrected for chance."""
        if not self.done:
            raise ValueError("The episode has chunks left. Call rewrite or apply until it is done.")
        return fmean(self._scores)

    def rewrite(self, entries: Iterable[str]) -> None:
        """Replaces the memory, and moves to the next chunk."""
        if self.done:
            raise ValueError("The episode is done. Read its reward, or call reset.")
        self._memory = within_budget(entries, self.budget)
        self._scores += [task_score(task, self._memory, self._embed) for task in self._steps[self._position].tasks]
        self._position += 1

    def apply(self, operations: Iterable[Mapping[str, Any]]) -> None:
        """Applies operations in order, and moves to the next chunk. An `entry` is a place in `memory` before any."""
        entries = dict(enumerate(self._memory))
        for place, operation in enumerate(operations, len(entries)):
            _check_operation(operation, len(self._memory))
            if operation["op"] in ("update", "delete") and entries.pop(operation["entry"], None) is None:
                raise ValueError(f"{operation}: an earlier operation has changed that entry. Give one for each.")
            if operation["op"] in ("add", "update"):
                entries[place] = operation["text"]
        self.rewrite(entries.values())


def require_split_and_counts(split: str, **counts: int) -> None:
    if split not in tuple(Split):
        raise InputError(f"split is {split!r}. Give one of: {', '.join(Split)}.")
    for name, count in counts.items():
        if not isinstance(count, int) or count < 1:
            raise InputError(f"{name} is {count!r}. Give a whole number from 1 up.")


def within_budget(entries: Iterable[str], budget: int) -> list[str]:
    """The last `budget` entries that are not blank, each on one line and cut to `ENTRY_CHARACTERS`."""
    listed = list(entries)
    if isinstance(entries, str) or not all(isinstance(entry, str) for entry in listed):
        raise ValueError("A memory is a list of strings, one for each entry.")
    return [" ".join(entry.split())[:ENTRY_CHARACTERS] for entry in listed if entry.strip()][-budget:]


def task_score(task: Row, entries: Sequence[str], embed: TextVectors) -> float:
    answer = read({name: task[name] for name in QUESTION_FIELDS}, entries, embed)
    if task["shape"] == Shape.RESPOND:
        return float(any(holds_value(line, task) for line in answer["text"].split("\n")))
    return score_answer(answer, task).corrected


def holds_value(text: str, task: Row) -> bool:
    """A question of recall counts as answered if its value is in a retrieved entry, as no rule could pick it out."""
    return contains_phrase(text, task["must_say"][0])


def user_steps(task_set: TaskSet) -> Iterator[tuple[str, list[Step]]]:
    """Each user's history up to their last question, in chunks that never reach past a question."""
    keys = task_set.answer_keys()
    for history, questions in histories_for(task_set.release, task_set.questions):
        steps: list[Step] = []
        for events, question in replay(history, questions):
            steps += [Step(events[at : at + CHUNK_EVENTS], []) for at in range(0, len(events), CHUNK_EVENTS)]
            steps = steps or [Step([], [])]
            steps[-1].tasks.append({name: keys[question["task_id"]][name] for name in TASK_FIELDS})
        yield history.user_id, steps


def _check_operation(operation: Mapping[str, Any], entries: int) -> None:
    kind = operation.get("op") if isinstance(operation, Mapping) else None
    if not isinstance(kind, str) or kind not in OPERATION_FIELDS or OPERATION_FIELDS[kind] - set(operation):
        raise ValueError(
            f"{operation!r} is no operation. Give a dict whose op is add (with text), update (with entry and text), "
            "delete (with entry) or nothing."
        )
    if "entry" in OPERATION_FIELDS[kind] and operation["entry"] not in range(entries):
        raise ValueError(f"{operation}: the memory has {entries} entries, numbered from 0.")
