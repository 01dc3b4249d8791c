"""Calls an agent on replayed histories, and records each answer or error with its cost."""

import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.harness.answers import normalize_answer
from personaworlds.harness.history import Row
from personaworlds.harness.profiles import NoTwin, claim_states, profile_at
from personaworlds.harness.replay import histories_for, replay
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure


def ask(spec: AgentSpec, release: Release, questions: pl.DataFrame) -> Iterator[Row]:
    """Yields a record per question: the answer or the error, and the time and tokens used since the last question."""
    for history, own_questions in histories_for(release, questions):
        try:
            states = claim_states(release, history.user_id, spec.profile or "none")
        except NoTwin as error:
            yield from ({"task_id": task_id, "error": str(error)} for task_id in own_questions["task_id"])
            continue
        if spec.profile or not spec.reads_history:
            history = replace(history, timeline=history.timeline.clear())
        runner = AgentRunner(spec)
        for events, question in replay(history, own_questions):
            profile = {"profile": profile_at(question["asked_at"], states)} if spec.profile else {}
            yield runner.step(events, question | profile)


class AgentRunner:
    """One user's instance of an agent."""

    def __init__(self, spec: AgentSpec) -> None:
        self.spec = spec
        self.agent: Agent | None = None
        self.observe_error: Exception | None = None

    def step(self, events: list[Row], question: Row) -> Row:
        """Shows the events, asks the question, and returns the record of the answer."""
        record = {"task_id": question["task_id"]}
        started, before = time.perf_counter(), self.spec.usage()
        try:
            record |= normalize_answer(self._observe(events).answer(question))
        except Failure:  # A spent budget, a missing key or a dead server ends the run, and is no task's error.
            raise
        except Exception as error:
            record["error"] = _error_message(error)
        record |= {name: count - before[name] for name, count in self.spec.usage().items()}
        return record | {"seconds": round(time.perf_counter() - started, 6)}

    def _observe(self, events: list[Row]) -> Agent:
        """Shows the agent the events. A failure leaves a gap in its history, so it is raised on later calls too."""
        if self.observe_error:
            raise self.observe_error
        try:
            if self.agent is None:
                self.agent = self.spec.make()
            for event in events:
                self.agent.observe(event)
        except Exception as error:
            self.observe_error = error
            raise
        return self.agent


def _error_message(error: Exception) -> str:
    """The error, with the first line of its traceback that is outside the harness."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)]
    location = f" ({Path(outside[0].filename).name}, line {outside[0].lineno})" if outside else ""
    return f"{type(error).__name__}: {error}{location}"
