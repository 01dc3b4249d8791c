"""`personaworlds eval`"""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from personaworlds.console import one_line, say
from personaworlds.harness.agents.built_in import MODEL_FREE, WITH_MODEL, model_entrant, model_free_entrant
from personaworlds.harness.agents.custom import imported_entrant
from personaworlds.harness.answers import JOURNAL, RunFolder, parse_answers
from personaworlds.harness.asking import AgentSpec
from personaworlds.harness.evaluation import publish, sit
from personaworlds.harness.history import Row
from personaworlds.harness.profiles import require_twins
from personaworlds.harness.scoring.judge import Judge
from personaworlds.harness.scoring.results import results
from personaworlds.harness.scoring.summary import comparison, earlier_results
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.task_set import CLOSED, FREE, TaskSet, set_exam
from personaworlds.models.client import Model
from personaworlds.models.embedder import prepare_embedder
from personaworlds.pipeline.cli.eval_report import report_lines, trial_lines, warn_of_gaps
from personaworlds.pipeline.cli.eval_settings import cached_model, eval_settings, results_folder
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.config import read_text
from personaworlds.reader.release import open_release
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.tables.twins import Distance
from personaworlds.storage.location import Location

QUIET_SECONDS = 15


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    who = command.add_mutually_exclusive_group(required=True)
    who.add_argument(
        "--agent",
        metavar="NAME",
        help="your own, as module:Class; random, no-history, recent, evidence, graph or oracle; "
        "or, with --model, long-context, text-memory, rag, mem0 or tools",
    )
    who.add_argument("--answers", metavar="FILE", help="a JSON line per task; see docs/evaluation.md")
    command.add_argument("--out", required=True, metavar="DIR", help="for the results; a run there is resumed")
    command.add_argument("--restart", action="store_true", help="discard the run that is there")
    command.add_argument("--types", action="extend", nargs="+", metavar="TYPE,...", help="only these types of task")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")
    command.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
    command.add_argument("--limit", type=positive, metavar="N", help="a stable sample of tasks, even across types")
    command.add_argument("--against", metavar="DIR", help="compare with the run there, on the tasks that both scored")
    profiles = ("own", "nearest", "middle", "far", "none")
    command.add_argument("--profile", choices=profiles, help="hand over this user's claims in place of the history")
    command.add_argument("--model", metavar="NAME", help="the model behind a built-in agent")
    command.add_argument("--judge", metavar="NAME", help="ask for free responses, and have this model judge them")
    command.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for both (default: OpenAI)")
    command.add_argument(
        "--max-tokens", type=positive, metavar="N", help="the most that the agent, or the judge, spends"
    )
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="see docs/evaluation.md")


def run(arguments: Namespace) -> None:
    settings, out = eval_settings(arguments), results_folder(arguments.out)
    types = [name.strip() for names in arguments.types or () for name in names.split(",") if name.strip()]
    form = FREE if settings.judge.model else CLOSED
    exam = set_exam(open_release(arguments.release), types, arguments.split, arguments.users, arguments.limit, form)
    other = earlier_results(results_folder(arguments.against), exam) if arguments.against else None
    judge = Judge(cached_model(settings.judge, out)) if settings.judge.model else None
    with redirect_stdout(sys.stderr):  # Whatever a user's agent prints is no result.
        entrant = chosen_entrant(arguments, settings, exam, out) if arguments.agent else None
        lines = {} if entrant else _given_answers(arguments, exam)
        identity = entrant.identity if entrant else {"agent": "answers"}
        folder = RunFolder(out, exam.identity | identity, arguments.restart)
        trial = _trial(judge, exam) if judge else None
        if entrant:
            lines = sit(exam, entrant, folder, arguments.max_tokens, _progress(len(exam.tasks)))
    rows = results(exam, lines, judge)
    more = {
        "model": _usage(entrant.model) if entrant and entrant.model else None,
        "judge": _usage(judge.model) | {"trial": trial} if judge else None,
        "comparison": None if other is None else comparison(rows, other),
    }
    summary = publish(folder, exam, identity["agent"], rows, more)
    print("\n".join([*report_lines(summary), f"Results: {out}"]))
    warn_of_gaps(summary, asked=entrant is not None)
    _require_answers(summary)
    for player in (entrant, judge):
        if player and player.model:
            player.model.finish()


def chosen_entrant(arguments: Namespace, settings: EvalSettings, exam: TaskSet, out: Path) -> AgentSpec:
    name = arguments.agent
    if name not in (*MODEL_FREE, *WITH_MODEL) and ":" not in name:
        known = ", ".join((*MODEL_FREE, *WITH_MODEL))
        raise InputError(f"There is no agent {name!r}. Give your own as module:Class, or one of: {known}.")
    if name in WITH_MODEL and not settings.model.model:
        raise InputError(f"The agent {name} needs --model NAME, and --base-url URL for a server other than OpenAI.")
    if name not in WITH_MODEL and settings.model.model:
        raise InputError(f"The agent {name} takes no --model. These do: {', '.join(WITH_MODEL)}.")
    if arguments.profile in tuple(Distance):
        require_twins(exam.release)
    if name in WITH_MODEL:
        topics = TopicsSettings(embedder=settings.embedder)
        entrant = model_entrant(
            name, cached_model(settings.model, out), settings, lambda: prepare_embedder(topics, say)
        )
    else:
        entrant = model_free_entrant(name, exam) if name in MODEL_FREE else imported_entrant(name)
    return replace(entrant, profile=arguments.profile)


def _given_answers(arguments: Namespace, exam: TaskSet) -> dict[str, Row]:
    if arguments.profile or arguments.model:
        raise InputError("--profile and --model are for an --agent. Leave them out with --answers.")
    if Location.of(arguments.answers) == Location.of(arguments.out) / JOURNAL:
        raise InputError(f"eval keeps the name {JOURNAL} in --out for itself. Name another folder for the results.")
    task_ids = set(exam.release.polars("questions")["task_id"])
    return parse_answers(read_text(arguments.answers, "the file of answers"), arguments.answers, task_ids)


def _trial(judge: Judge, exam: TaskSet) -> Row:
    trial = judge.trial(exam)
    say("\n".join(trial_lines(trial)))
    return trial


def _usage(model: Model) -> Row:
    return {"name": model.settings.model} | vars(model.usage)


def _progress(total: int) -> Callable[[int], None]:
    shown = time.monotonic()

    def show(answered: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > QUIET_SECONDS:
            shown = time.monotonic()
            say(f"{answered:,} of {total:,} tasks")

    return show


def _require_answers(summary: Row) -> None:
    counts = summary["counts"]
    if counts["error"] and not counts["scored"] + counts["retrieved"]:
        failure = InputError if summary["agent"] == "answers" else Failure
        raise failure(f"Every answer was an error. The commonest: {one_line(next(iter(summary['errors'])))}")
