"""`personaworlds failures`"""

from argparse import ArgumentParser, Namespace

import polars as pl

from personaworlds.console import counted, one_line, say
from personaworlds.harness.finished_run import FinishedRun
from personaworlds.harness.replay import histories_for
from personaworlds.harness.run_folder import read_journal
from personaworlds.harness.scoring.results import TaskStatus
from personaworlds.harness.task_set import select_tasks
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.eval_settings import results_folder
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.cli.show_task import task_lines
from personaworlds.reader.release import open_release
from personaworlds.schemas.errors import InputError

TASKS_SHOWN = 3


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    add_release(command)
    flag("folder", metavar="RUN", help="the --out folder of a finished eval on that release")
    flag("task", nargs="?", metavar="TASK", help="a task's id or its first digits, to show it whatever it scored")
    flag("--type", metavar="TYPE", help="only tasks of this type")
    flag("--limit", type=positive, default=TASKS_SHOWN, metavar="N", help=f"the most to show (default: {TASKS_SHOWN})")


@names_damage("release")
def run(arguments: Namespace) -> None:
    finished = FinishedRun.read(results_folder(arguments.folder))
    task_set = select_tasks(open_release(arguments.release), form=finished.identity["form"])
    finished.require_same_tasks(task_set.identity, arguments.release)
    results = _of_type(finished, arguments.type)
    if arguments.task:
        shown = _find_task(results, arguments.task, finished)
    else:
        failed = _failed(results)
        shown = failed.head(arguments.limit)
        say(f"{len(failed):,} of {counted(len(results), 'task')} failed. Showing {len(shown):,}, the worst first.")
    tasks = task_set.tasks.join(shown, on="task_id", how="semi")
    timelines = {history.user_id: history.timeline for history, _ in histories_for(task_set.release, tasks)}
    keys, records = {key["task_id"]: key for key in tasks.iter_rows(named=True)}, read_journal(finished.folder)
    for result in shown.iter_rows(named=True):
        key, record = keys[result["task_id"]], records.get(result["task_id"])
        print("\n".join(task_lines(key, result, record, timelines[key["user_id"]], task_set.form)), end="\n\n")


def _of_type(finished: FinishedRun, name: str | None) -> pl.DataFrame:
    known = finished.results["type"].unique().sort().to_list()
    if name and name not in known:
        raise InputError(f"{finished.folder} has no tasks of the type {name!r}. It has: {one_line(', '.join(known))}.")
    return finished.results.filter(type=name) if name else finished.results


def _find_task(results: pl.DataFrame, start: str, finished: FinishedRun) -> pl.DataFrame:
    found = results.filter(pl.col("task_id").str.starts_with(start.lower()))
    if found.is_empty():
        raise InputError(f"{finished.folder} has no task {start!r}. Leave out the id, or the --type, to see some.")
    if len(found) > 1:
        raise InputError(f"{len(found):,} ids of tasks in {finished.folder} start with {start!r}. Give more digits.")
    return found


def _failed(results: pl.DataFrame) -> pl.DataFrame:
    """Errors, and answers short of full marks, the worst first. A task that was never answered has nothing to show."""
    status = pl.col("status")
    retrieved = pl.when(status == TaskStatus.RETRIEVED.value).then(pl.coalesce("recall_at_10", "recall"))
    marks = pl.when(status == TaskStatus.ERROR.value).then(0).otherwise(pl.coalesce("score", retrieved))
    return results.filter(marks < 1).sort(marks, "task_id")
