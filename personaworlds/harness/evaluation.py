"""One run: ask what is not yet answered, score it, and write the results."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from personaworlds.harness.agents.custom import custom_entrant
from personaworlds.harness.answers import RESULTS, SUMMARY, RunFolder
from personaworlds.harness.asking import TOKEN_FIELDS, Agent, AgentSpec, OverBudget, ask, tokens_of
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.results import results
from personaworlds.harness.scoring.summary import summary
from personaworlds.harness.task_set import TaskSet, set_exam
from personaworlds.reader.release import Release, open_release
from personaworlds.storage.location import Location


def evaluate(
    release: Release | str | os.PathLike[str],
    agent: Callable[[], Agent],
    out: str | os.PathLike[str],
    *,
    types: Sequence[str] | None = None,
    split: str | None = None,
    users: int | None = None,
    limit: int | None = None,
    resume: bool = False,
) -> dict[str, Any]:
    """Run `agent()`, made anew for each user, on a release's tasks, and return what it writes to `summary.json`.

    The keywords are the flags of `personaworlds eval`. An earlier run in `out` is replaced unless `resume` is set.
    """
    exam = set_exam(release if isinstance(release, Release) else open_release(release), types, split, users, limit)
    entrant = custom_entrant(agent)
    folder = RunFolder(Path(out), exam.identity | entrant.identity, restart=not resume)
    return publish(folder, exam, entrant.name, results(exam, sit(exam, entrant, folder)))


def sit(
    exam: TaskSet,
    entrant: AgentSpec,
    folder: RunFolder,
    max_tokens: int | None = None,
    progress: Callable[[int], None] = lambda answered: None,
) -> dict[str, Row]:
    """Every line that the folder then holds. It stops early at the spending cap."""
    lines, spent = folder.answered(), 0
    waiting = exam.questions.filter(~pl.col("task_id").is_in(pl.Series(list(lines), dtype=pl.String).implode()))
    with suppress(OverBudget):
        for asked, line in enumerate(folder.recording(ask(entrant, exam.release, waiting)), 1):
            lines[line["task_id"]] = line
            progress(len(exam.tasks) - len(waiting) + asked)
            spent += sum(tokens_of(line, name) for name in TOKEN_FIELDS)
            if max_tokens and spent >= max_tokens:
                break
    return lines


def publish(
    folder: RunFolder, exam: TaskSet, name: str, rows: pl.DataFrame, more: Mapping[str, Any] | None = None
) -> Row:
    report = {"agent": name, "version": exam.release.version, "form": exam.form, **summary(rows), **(more or {})}
    with Location.of(folder.path / RESULTS).writing() as file:
        rows.write_parquet(file)
    folder.write(SUMMARY, json.dumps(report, indent=1, allow_nan=False) + "\n")
    return report
