"""`personaworlds eval`"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from personaworlds.console import one_line, say
from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.agents.registry import find_agent
from personaworlds.harness.answers import ANSWER_FIELDS, parse_answers
from personaworlds.harness.evaluation import run_agent, write_results
from personaworlds.harness.finished_run import FinishedRun
from personaworlds.harness.history import Row
from personaworlds.harness.model_calls import cached_model
from personaworlds.harness.predictions import summarize_predictions
from personaworlds.harness.profiles import PROFILES, require_twins
from personaworlds.harness.run_folder import JOURNAL, RunFolder
from personaworlds.harness.scoring.comparison import compare_runs
from personaworlds.harness.scoring.judge import run_trial
from personaworlds.harness.scoring.results import score_tasks
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.task_set import CLOSED, FREE, TaskSet, select_tasks
from personaworlds.models.client import Model
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.eval_blind import report_predictions, require_no_keys
from personaworlds.pipeline.cli.eval_report import print_warnings, report_lines, trial_lines
from personaworlds.pipeline.cli.eval_settings import eval_settings, results_folder
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.config import read_user_file
from personaworlds.reader.release import open_release
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.tables.twins import Distance
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    who = command.add_mutually_exclusive_group(required=True)
    who.add_argument(
        "--agent",
        metavar="NAME",
        help="your own, as module:Class; random, no-history, recent, evidence, graph or oracle; "
        "learned, with --policy; or, with --model, long-context, text-memory, rag, mem0 or tools",
    )
    who.add_argument("--answers", metavar="FILE", help="a JSON line per task; see docs/evaluation.md")
    command.add_argument("--out", required=True, metavar="DIR", help="for the results; a run there is resumed")
    command.add_argument("--restart", action="store_true", help="discard the run that is there")
    command.add_argument("--types", action="extend", nargs="+", metavar="TYPE,...", help="only these types of task")
    command.add_argument("--split", choices=("train", "validation", "test"), help="only users of this split")
    command.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
    command.add_argument("--limit", type=positive, metavar="N", help="a stable sample of tasks, even across types")
    command.add_argument("--against", metavar="DIR", help="compare with the run there, on the tasks that both have")
    workers_help = "users to run at once, in threads (default: 1, or model.concurrency with --model)"
    command.add_argument("--workers", type=positive, metavar="N", help=workers_help)
    command.add_argument("--profile", choices=PROFILES, help="hand over this user's claims in place of the history")
    command.add_argument("--policy", metavar="FILE", help="for the agent learned: a policy from `study learning`")
    command.add_argument("--model", metavar="NAME", help="the model behind a built-in agent")
    command.add_argument("--judge", metavar="NAME", help="ask for free responses, and have this model judge them")
    command.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for both (default: OpenAI)")
    cap_help = "the most that the agent, or the judge, spends"
    command.add_argument("--max-tokens", type=positive, metavar="N", help=cap_help)
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="see docs/evaluation.md")


@names_damage("release")
def run(arguments: Namespace) -> None:
    settings, out = eval_settings(arguments), results_folder(arguments.out)
    types = [name.strip() for names in arguments.types or () for name in names.split(",") if name.strip()]
    form = FREE if settings.judge.model else CLOSED
    release = open_release(arguments.release)
    task_set = select_tasks(release, types, arguments.split, arguments.users, arguments.limit, form, needs_keys=False)
    if not task_set.has_keys:
        require_no_keys(arguments, task_set)
    elif "blind" in release.manifest and not arguments.split:
        say("This is a blind copy, so its test tasks are not scored. With --split test, eval writes predictions.")
    other = FinishedRun.read(results_folder(arguments.against)) if arguments.against else None
    if other:
        other.require_same_tasks(task_set.identity, "this one")
    if settings.model.model or settings.judge.model:
        require_writable(Location.of(out / "cache"))
    judge = cached_model(settings.judge, out)
    with redirect_stdout(sys.stderr):  # Keeps what a user's agent prints out of the results.
        spec = _agent(arguments, settings, task_set, out) if arguments.agent else None
        records = {} if spec else _given_answers(arguments, task_set)
        identity = spec.identity if spec else {"agent": "answers"}
        folder = RunFolder(out, task_set.identity | identity, arguments.restart)
        if trial := run_trial(judge, task_set) if judge else None:
            say("\n".join(trial_lines(trial)))
        if spec:
            # Threads gain only while an agent waits, and a user's own agent may not be safe in them.
            workers = arguments.workers or (settings.model.concurrency if spec.model else 1)
            records = run_agent(task_set, spec, folder, arguments.max_tokens, show_progress=True, workers=workers)
        else:
            folder.replace_journal(map(_journal_record, records.values()))
    if not task_set.has_keys:
        report_predictions(summarize_predictions(folder, task_set, identity["agent"], records), task_set, spec)
        return
    rows, model = score_tasks(task_set, records, judge), spec.model if spec else None
    extra = {
        "model": _usage(model) if model else None,
        "judge": _usage(judge) | {"trial": trial} if judge else None,
        "comparison": {"agent": other.identity["agent"]} | compare_runs(rows, other.results) if other else None,
    }
    summary = write_results(folder, task_set, identity["agent"], rows, **extra)
    print("\n".join([*report_lines(summary), f"Results: {out}"]))
    print_warnings(summary, asked=spec is not None)
    _require_answers(summary)
    for used in filter(None, (model, judge)):
        used.finish()


def _agent(arguments: Namespace, settings: EvalSettings, task_set: TaskSet, out: Path) -> AgentSpec:
    if arguments.profile in tuple(Distance):
        require_twins(task_set.release)
    return replace(find_agent(arguments.agent, task_set, settings, out), profile=arguments.profile)


def _given_answers(arguments: Namespace, task_set: TaskSet) -> dict[str, Row]:
    if arguments.profile or arguments.model or arguments.policy:
        raise InputError("--profile, --policy and --model are for an --agent. Leave them out with --answers.")
    if Location.of(arguments.answers) == Location.of(arguments.out) / JOURNAL:
        raise InputError(f"eval keeps the name {JOURNAL} in --out for itself. Name another folder for the results.")
    task_ids = set(task_set.release.polars("questions")["task_id"])
    return parse_answers(read_user_file(arguments.answers, "the file of answers"), arguments.answers, task_ids)


def _journal_record(given: Row) -> Row:
    """A given answer, kept for `failures`. Its `seconds` tell the journal from a user's own file."""
    return {name: given[name] for name in ("task_id", *ANSWER_FIELDS) if name in given} | {"seconds": None}


def _usage(model: Model) -> Row:
    return {"name": model.settings.model} | vars(model.usage)


def _require_answers(summary: Row) -> None:
    counts = summary["counts"]
    if counts["error"] and not counts["scored"] + counts["retrieved"]:
        failure = InputError if summary["agent"] == "answers" else Failure
        raise failure(f"Every answer was an error. The commonest: {one_line(next(iter(summary['errors'])))}")
