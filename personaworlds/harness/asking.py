"""Takes an agent through each user's life, and asks each question at its time."""

import json
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from personaworlds.harness.history import History, Row, histories
from personaworlds.harness.profiles import PROFILES, NoTwin
from personaworlds.models.client import Model
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure

ANSWER_FIELDS = ("choice", "ranking", "text", "cites", "calls")
TOKEN_FIELDS = ("prompt_tokens", "reply_tokens")


class Agent(Protocol):
    """What the harness calls. One instance is made for each user; docs/evaluation.md lists the dicts' keys."""

    def observe(self, event: dict[str, Any]) -> None:
        """Each of the user's events once, in time order."""

    def answer(self, question: dict[str, Any]) -> Mapping[str, Any]:
        """Called once every event before `asked_at` has been observed, and no other."""


class OverBudget(Failure):
    """The spending cap is reached. What was answered stands."""


@dataclass(frozen=True)
class AgentSpec:
    """An agent as it is entered for a run."""

    name: str
    make: Callable[[], Agent]
    model: Model | None = None
    reads_history: bool = True
    profile: str | None = None
    """Whose claims it gets in place of the history."""
    details: Row = field(default_factory=dict)
    """Whatever else decides its answers."""

    @property
    def identity(self) -> Row:
        return {"agent": self.name, "profile": self.profile, **self.details}

    def tokens(self) -> tuple[int, int]:
        return (self.model.usage.prompt_tokens, self.model.usage.reply_tokens) if self.model else (0, 0)


def ask(entrant: AgentSpec, release: Release, questions: pl.DataFrame) -> Iterator[Row]:
    """A line per question: the answer or the error, and what it cost since the question before."""
    if questions.is_empty():
        return
    by_user = questions.sort("asked_at", "task_id").partition_by("user_id", as_dict=True)
    last = questions.select(pl.max("asked_at")).item()
    for user_id, history in histories(release, [str(user_id) for (user_id,) in by_user], last):
        sitting = Sitting(entrant, history)
        try:
            profile = PROFILES[entrant.profile](release, user_id) if entrant.profile else None
        except NoTwin as error:
            yield from ({"task_id": task_id, "error": str(error)} for task_id in by_user[user_id,]["task_id"])
            continue
        for question in by_user[user_id,].iter_rows(named=True):
            given = {"profile": profile(question["asked_at"])} if profile else {}
            yield sitting.line(question | history.situation(question["asked_at"]) | given)


class Sitting:
    """One user's agent, and how far through the history it is."""

    def __init__(self, entrant: AgentSpec, history: History) -> None:
        self.entrant = entrant
        self.events = history.events() if entrant.reads_history and not entrant.profile else iter(())
        self.next_event = next(self.events, None)
        self.agent: Agent | None = None
        self.broken: Exception | None = None

    def line(self, question: Row) -> Row:
        line = {"task_id": question["task_id"]}
        started, before = time.perf_counter(), self.entrant.tokens()
        try:
            line |= _plain(self._caught_up(question).answer(question))
        except Failure:  # A spent budget, a missing key or a dead server ends the run, and is no task's error.
            raise
        except Exception as error:
            line["error"] = _explained(error)
        if self.entrant.model:
            line |= {
                name: now - then for name, now, then in zip(TOKEN_FIELDS, self.entrant.tokens(), before, strict=True)
            }
        return line | {"seconds": round(time.perf_counter() - started, 6)}

    def _caught_up(self, question: Row) -> Agent:
        """An agent that failed on an event has a gap in its history, so none of its later answers count."""
        if self.broken:
            raise self.broken
        try:
            if self.agent is None:
                self.agent = self.entrant.make()
            while self.next_event and self.next_event["ts"] < question["asked_at"]:
                self.agent.observe(self.next_event)
                self.next_event = next(self.events, None)
        except Exception as error:
            self.broken = error
            raise
        return self.agent


def _plain(answer: Any) -> Row:
    """The answer as JSON holds it, so that a resumed run scores what a whole one would."""
    if not isinstance(answer, Mapping):
        return {"error": f"answer returned {type(answer).__name__}; it should return a dict such as {{'choice': 0}}."}
    fields = {name: answer[name] for name in (*ANSWER_FIELDS, *TOKEN_FIELDS) if name in answer}
    return dict(json.loads(json.dumps(fields, default=lambda x: x.tolist() if hasattr(x, "tolist") else list(x))))


def _explained(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)]
    place = f" ({Path(theirs[0].filename).name}, line {theirs[0].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"


def tokens_of(line: Row, name: str) -> int:
    """A count that an agent reports, or 0."""
    count = line.get(name)
    return count if isinstance(count, int) and 0 <= count < 2**48 else 0
