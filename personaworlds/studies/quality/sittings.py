"""Each memory lives through each user's history. On the way it answers tasks, and its snapshots are measured."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from personaworlds.console import counted, one_line, warn
from personaworlds.harness.asking import Agent, AgentSpec, Sitting
from personaworlds.harness.history import History, Row, histories
from personaworlds.harness.memories import Memory
from personaworlds.harness.profiles import own_profile
from personaworlds.harness.scoring.results import results
from personaworlds.harness.task_set import TaskSet
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.vocabulary import Kind
from personaworlds.studies.quality.dimensions import DIMENSIONS, Truth, measure
from personaworlds.studies.quality.statements import Lexicon

# A user's questions are cut into this many runs, and a snapshot is taken at the middle question of each.
SNAPSHOTS = 4
# The claims' own statements, measured as a memory would be. What they fall short by is the word lists' error.
ANSWER_KEY = "answer key"
FIGURES = dict.fromkeys(("entries", *DIMENSIONS), pl.Float64)


@dataclass(frozen=True)
class Candidate:
    make: Callable[[], Memory]
    reader: Callable[[Memory], Agent]
    """What feeds the memory, and answers from it."""
    scored: bool = True
    """False if the reader cannot make out its entries, and would only guess."""


def sit_all(exam: TaskSet, candidates: Mapping[str, Candidate]) -> pl.DataFrame:
    """A row per user and memory, with the means of its snapshots' measures and of its tasks' `score`."""
    by_user = exam.questions.sort("asked_at", "task_id").partition_by("user_id", as_dict=True)
    last, lexicon = exam.questions.select(pl.max("asked_at")).item(), Lexicon.of(exam.release)
    lines: dict[str, dict[str, Row]] = {name: {} for name in candidates}
    measured = []
    for user_id, history in histories(exam.release, [str(user_id) for (user_id,) in by_user], last):
        questions = [asked | history.situation(asked["asked_at"]) for asked in by_user[user_id,].to_dicts()]
        truths = _truths(exam.release, user_id, snapshot_times([asked["asked_at"] for asked in questions]))
        snapshots = {
            name: _sit(name, candidate, history, questions, list(truths), lines[name])
            for name, candidate in candidates.items()
        }
        for name, taken in (snapshots | {ANSWER_KEY: _answer_key(exam.release, user_id, truths)}).items():
            for time, entries in taken:
                figures = {"entries": len(entries), **measure(entries, truths[time], lexicon)}
                measured.append({"user_id": user_id, "memory": name, **figures})
    unit = ["user_id", "memory"]
    rows = pl.from_dicts(measured, dict.fromkeys(unit, pl.String) | FIGURES).group_by(unit, maintain_order=True).mean()
    scores = pl.concat(_scores(exam, name, lines[name]) for name in candidates if candidates[name].scored)
    return rows.join(scores, on=unit, how="left", maintain_order="left")


def snapshot_times(asked: list[datetime]) -> list[datetime]:
    return sorted({asked[(2 * run + 1) * len(asked) // (2 * SNAPSHOTS)] for run in range(SNAPSHOTS)})


def _truths(release: Release, user_id: str, times: list[datetime]) -> dict[datetime, Truth]:
    interests = release.polars("claims", user_id).filter(kind=Kind.INTEREST)
    states = release.polars("claim_states", user_id).join(interests, on="claim_id").to_dicts()
    first_event = release.polars("profiles", user_id)["first_ts"].item()
    return {time: Truth.at(time, states, first_event) for time in times}


def _sit(
    name: str,
    candidate: Candidate,
    history: History,
    questions: list[Row],
    times: list[datetime],
    lines: dict[str, Row],
) -> Iterator[tuple[datetime, list[str]]]:
    """The snapshots; the answers go into `lines`. A memory that fails ends the study, as it has nothing to measure."""
    try:
        memory = candidate.make()
        sitting = Sitting(AgentSpec(name, lambda: candidate.reader(memory)), history)
        for question in questions:
            lines[question["task_id"]] = sitting.line(question)
            if sitting.broken:
                raise sitting.broken
            if times and question["asked_at"] == times[0]:
                yield times.pop(0), [entry.text for entry in memory.snapshot()]
    except Failure:
        raise
    except Exception as error:
        raise InputError(
            f"The memory {name} failed ({type(error).__name__}: {one_line(error, 200)}). "
            "docs/studies/quality.md says what a memory must do."
        ) from error


def _answer_key(release: Release, user_id: str, times: Iterable[datetime]) -> Iterator[tuple[datetime, list[str]]]:
    profile = own_profile(release, user_id)
    return ((time, [claim["statement"] for claim in profile(time) if claim["kind"] == Kind.INTEREST]) for time in times)


def _scores(exam: TaskSet, name: str, lines: Mapping[str, Row]) -> pl.DataFrame:
    rows = results(exam, lines)
    if len(errors := rows["error"].drop_nulls()):
        commonest = one_line(errors.mode().sort()[0], 200)
        warn(f"{counted(len(errors), 'error')} with the memory {name}, left out of its scores: {commonest}")
    return rows.group_by("user_id").agg(memory=pl.lit(name), score=pl.col("corrected").mean())
