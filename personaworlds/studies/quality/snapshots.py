"""Replays each user's history into each memory, which answers tasks and has its snapshots measured on the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from personaworlds.console import counted, one_line, warn
from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory
from personaworlds.harness.profiles import claim_states, profile_at
from personaworlds.harness.replay import histories_for, replay
from personaworlds.harness.runner import AgentRunner
from personaworlds.harness.scoring.results import score_tasks
from personaworlds.harness.task_set import TaskSet
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.vocabulary import Kind
from personaworlds.studies.quality.dimensions import DIMENSIONS, TrueInterests, measure
from personaworlds.studies.quality.statements import StatementParser

# A user's questions are split into this many parts, and a snapshot is taken at the middle question of each.
SNAPSHOTS = 4
# The claims' own statements, measured as a memory would be. Their shortfall from 1 is the parser's error.
ANSWER_KEY = "answer key"
MEASURES = dict.fromkeys(("entries", *DIMENSIONS), pl.Float64)


@dataclass(frozen=True)
class MemorySpec:
    make: Callable[[], Memory]
    reader: Callable[[Memory], Agent]
    """The agent that feeds the memory and answers from it."""
    scored: bool = True
    """False if the reader cannot parse its entries, and would only guess."""


def measure_memories(task_set: TaskSet, memories: Mapping[str, MemorySpec]) -> pl.DataFrame:
    """A row per user and memory, with the means of its snapshots' measures and of its tasks' `score`."""
    parser, measured = StatementParser.of(task_set.release), []
    records: dict[str, dict[str, Row]] = {name: {} for name in memories}
    for history, questions in histories_for(task_set.release, task_set.questions):
        user_id, times = history.user_id, snapshot_times(questions["asked_at"].sort().to_list())
        states = [state for state in claim_states(task_set.release, user_id) if state["kind"] == Kind.INTEREST]
        first_event = task_set.release.polars("profiles", user_id)["first_ts"].item()
        truths = {time: TrueInterests.at(time, states, first_event) for time in times}
        snapshots = {
            name: _run_memory(name, spec, replay(history, questions), list(times), records[name])
            for name, spec in memories.items()
        }
        snapshots[ANSWER_KEY] = ((time, [claim["statement"] for claim in profile_at(time, states)]) for time in times)
        for name, taken in snapshots.items():
            for time, entries in taken:
                measures = {"entries": len(entries), **measure(entries, truths[time], parser)}
                measured.append({"user_id": user_id, "memory": name, **measures})
    unit = ["user_id", "memory"]
    rows = pl.from_dicts(measured, dict.fromkeys(unit, pl.String) | MEASURES).group_by(unit, maintain_order=True).mean()
    scores = pl.concat(_scores(task_set, name, records[name]) for name in memories if memories[name].scored)
    return rows.join(scores, on=unit, how="left", maintain_order="left")


def snapshot_times(asked: list[datetime]) -> list[datetime]:
    return sorted({asked[(2 * part + 1) * len(asked) // (2 * SNAPSHOTS)] for part in range(SNAPSHOTS)})


def _run_memory(
    name: str, spec: MemorySpec, steps: Iterable[tuple[list[Row], Row]], times: list[datetime], records: dict[str, Row]
) -> Iterator[tuple[datetime, list[str]]]:
    """Yields the snapshots, and adds the answers to `records`. A memory that fails ends the study."""
    try:
        memory = spec.make()
        runner = AgentRunner(AgentSpec(name, lambda: spec.reader(memory)))
        for events, question in steps:
            records[question["task_id"]] = runner.step(events, question)
            if runner.observe_error:
                raise runner.observe_error
            if times and question["asked_at"] == times[0]:
                yield times.pop(0), [entry.text for entry in memory.snapshot()]
    except Failure:
        raise
    except Exception as error:
        raise InputError(
            f"The memory {name} failed ({type(error).__name__}: {one_line(error, 200)}). "
            "docs/studies/quality.md says what a memory must do."
        ) from error


def _scores(task_set: TaskSet, name: str, records: Mapping[str, Row]) -> pl.DataFrame:
    rows = score_tasks(task_set, records)
    if len(errors := rows["error"].drop_nulls()):
        commonest = one_line(errors.mode().sort()[0], 200)
        warn(f"{counted(len(errors), 'error')} with the memory {name}, left out of its scores: {commonest}")
    return rows.group_by("user_id").agg(memory=pl.lit(name), score=pl.col("corrected").mean())
