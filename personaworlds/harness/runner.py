"""Calls an agent on replayed histories, and records each answer or error with its cost."""

import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

import polars as pl

from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.harness.answers import normalize_answer
from personaworlds.harness.history import Row, VisibleHistory
from personaworlds.harness.model_calls import metered
from personaworlds.harness.profiles import NoTwin, claim_states, profile_at
from personaworlds.harness.replay import histories_for, replay
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure


class Stopped(Failure):
    """The run is ending, so this user's replay is given up."""


def ask(spec: AgentSpec, release: Release, questions: pl.DataFrame) -> Iterator[Row]:
    """Yields a record per question: the answer or the error, and the time and tokens used since the last question."""
    for history, own_questions in histories_for(release, questions):
        yield from ask_user(AgentRunner(spec), release, history, own_questions)


def ask_user(
    runner: "AgentRunner", release: Release, history: VisibleHistory, questions: pl.DataFrame
) -> Iterator[Row]:
    spec = runner.spec
    try:
        states = claim_states(release, history.user_id, spec.profile or "none")
    except NoTwin as error:
        yield from ({"task_id": task_id, "error": str(error)} for task_id in questions["task_id"])
        return
    if spec.profile or not spec.reads_history:
        history = replace(history, timeline=history.timeline.clear())
    for events, question in replay(history, questions):
        profile = {"profile": profile_at(question["asked_at"], states)} if spec.profile else {}
        yield runner.step(events, question | profile)


class AgentRunner:
    """One user's instance of an agent. Once `stop` is set, the agent is called no more."""

    def __init__(self, spec: AgentSpec, stop: Event | None = None) -> None:
        self.spec, self.stop = spec, stop
        self.agent: Agent | None = None
        self.observe_error: Exception | None = None

    def step(self, events: list[Row], question: Row) -> Row:
        """Shows the events, asks the question, and returns the record of the answer."""
        record = {"task_id": question["task_id"]}
        started = time.perf_counter()
        with metered() as meter:
            try:
                agent = self._observe(events)
                self._require_running()
                record |= normalize_answer(agent.answer(question))
            except Failure:  # A spent budget, a missing key or a dead server ends the run, and is no task's error.
                raise
            except Exception as error:
                record["error"] = _error_message(error)
        if self.spec.model:
            record |= meter.counts()
        return record | {"seconds": round(time.perf_counter() - started, 6)}

    def _observe(self, events: list[Row]) -> Agent:
        """Shows the agent the events. A failure leaves a gap in its history, so it is raised on later calls too."""
        if self.observe_error:
            raise self.observe_error
        try:
            if self.agent is None:
                self.agent = self.spec.make()
            for event in events:
                self._require_running()
                self.agent.observe(event)
        except Exception as error:
            self.observe_error = error
            raise
        return self.agent

    def _require_running(self) -> None:
        if self.stop and self.stop.is_set():
            raise Stopped


def _error_message(error: Exception) -> str:
    """The error, with the first line of its traceback that is outside the harness."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)]
    location = f" ({Path(outside[0].filename).name}, line {outside[0].lineno})" if outside else ""
    return f"{type(error).__name__}: {error}{location}"
