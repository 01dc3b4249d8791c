"""One run: ask what is not yet answered, score it, and write the results."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from personaworlds.console import say
from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.harness.agents.custom import custom_agent
from personaworlds.harness.answers import TOKEN_FIELDS, reported_tokens
from personaworlds.harness.history import Row
from personaworlds.harness.model_calls import OverBudget
from personaworlds.harness.parallel import ask_in_parallel
from personaworlds.harness.predictions import summarize_predictions
from personaworlds.harness.run_folder import RESULTS, SUMMARY, RunFolder
from personaworlds.harness.scoring.results import score_tasks
from personaworlds.harness.scoring.summary import summarize
from personaworlds.harness.task_set import TaskSet, select_tasks
from personaworlds.reader.release import Release, open_release
from personaworlds.schemas.errors import InputError

PROGRESS_SECONDS = 15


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
    workers: int = 1,
) -> dict[str, Any]:
    """Run `agent()`, made anew for each user, on a release's tasks, and return what it writes to `summary.json`.

    The keywords are the flags of `personaworlds eval`. An earlier run in `out` is replaced unless `resume` is set.
    With `workers` above 1, that many users' agents run at once, each in a thread.
    """
    if not isinstance(workers, int) or workers < 1:
        raise InputError(f"workers is {workers!r}. Give a whole number from 1 up.")
    release = release if isinstance(release, Release) else open_release(release)
    task_set = select_tasks(release, types, split, users, limit, needs_keys=False)
    spec = custom_agent(agent)
    folder = RunFolder(Path(out), task_set.identity | spec.identity, restart=not resume)
    records = run_agent(task_set, spec, folder, workers=workers)
    if not task_set.has_keys:
        return summarize_predictions(folder, task_set, spec.name, records)
    return write_results(folder, task_set, spec.name, score_tasks(task_set, records))


def run_agent(
    task_set: TaskSet,
    spec: AgentSpec,
    folder: RunFolder,
    max_tokens: int | None = None,
    show_progress: bool = False,
    workers: int = 1,
) -> dict[str, Row]:
    """Asks the tasks that `folder` has no answer to, until the spending cap. Returns old and new records by task id."""
    records, spent, shown = folder.answered(), 0, time.monotonic()
    waiting = task_set.questions.filter(~pl.col("task_id").is_in(pl.Series(list(records), dtype=pl.String).implode()))
    done = len(task_set.tasks) - len(waiting)

    def save(record: Row) -> None:
        nonlocal done, spent, shown
        append(record)
        records[record["task_id"]] = record
        done += 1
        if show_progress and time.monotonic() - shown > PROGRESS_SECONDS:
            shown = time.monotonic()
            say(f"{done:,} of {len(task_set.tasks):,} tasks")
        spent += sum(reported_tokens(record, name) for name in TOKEN_FIELDS)
        if max_tokens and spent >= max_tokens:
            raise OverBudget

    with suppress(OverBudget), folder.appending() as append:
        ask_in_parallel(spec, task_set.release, waiting, save, workers)
    return records


def write_results(folder: RunFolder, task_set: TaskSet, name: str, results: pl.DataFrame, **extra: Row | None) -> Row:
    """Writes the results and their summary, and returns the summary."""
    header = {"agent": name, "version": task_set.release.version, "form": task_set.form}
    summary = {**header, **summarize(results), **extra}
    with folder.writing(RESULTS) as file:
        results.write_parquet(file)
    folder.write(SUMMARY, json.dumps(summary, indent=1, allow_nan=False) + "\n")
    return summary
