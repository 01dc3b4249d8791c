"""`personaworlds study`"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from importlib import import_module

from personaworlds.harness.training.environment import DEFAULT_BUDGET
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.eval_settings import eval_settings, results_folder
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.reader.release import open_release
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.studies.interface import StudyResult, StudySettings, markdown
from personaworlds.studies.outputs import PLOT, require_room_for, write_outputs


def add_flags(command: ArgumentParser) -> None:
    studies = command.add_subparsers(dest="study", required=True, metavar="STUDY")

    def add_study(name: str, summary: str) -> ArgumentParser:
        study = studies.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_release(study)
        study.add_argument("--out", required=True, metavar="DIR", help="for a CSV file per table, and plot.svg")
        study.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
        return study

    storage = add_study("storage", "which chats are worth storing: gates before a memory with a budget")
    memories = ("facts", "rag", "graph", "learned", "text-memory", "mem0")
    storage.add_argument("--memory", choices=memories, default="facts", help="behind the gates (default: facts)")
    storage.add_argument("--policy", metavar="FILE", help="for the memory learned: a policy from `study learning`")
    _add_model_flags(storage, "also run the gates' model forms, with this model")

    add_study("graph", "a memory that keeps its evidence, against a flat profile and plain retrieval")

    twins = add_study("twins", "how an agent does with another user's profile, from nearly right to plainly wrong")
    twins.add_argument("--agent", default="evidence", metavar="NAME", help="as for eval (default: evidence)")
    _add_model_flags(twins, "the model behind a built-in agent")

    quality = add_study("quality", "five measures of a memory's snapshot, and how well each predicts task scores")
    quality.add_argument("--memory", metavar="MODULE:CLASS", help="also measure a memory of your own")
    _add_model_flags(quality, "also measure the notes that this model writes")

    learning = add_study("learning", "trains a policy that chooses what to remember, with and without rubrics")
    budget_help = f"the entries that the memory may hold (default: {DEFAULT_BUDGET})"
    learning.add_argument("--budget", type=positive, metavar="N", help=budget_help)
    learning.add_argument("--set", action="append", default=[], metavar="embedder=NAME", help="as for eval")

    # For the flags that `run` reads and a study does not have.
    command.set_defaults(agent=None, memory=None, model=None, base_url=None, set=[], judge=None, max_tokens=None)
    command.set_defaults(policy=None, budget=None)


def _add_model_flags(study: ArgumentParser, purpose: str) -> None:
    study.add_argument("--model", metavar="NAME", help=purpose)
    study.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server (default: OpenAI)")
    study.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="see docs/evaluation.md")


@names_damage("release")
def run(arguments: Namespace) -> None:
    # The study is imported here, so that `--help` does not wait for scikit-learn.
    study = import_module(f"personaworlds.studies.{arguments.study}.study")
    out, release = results_folder(arguments.out), open_release(arguments.release)
    harness = eval_settings(arguments)
    settings = StudySettings(out, arguments.users, harness, arguments.agent, arguments.memory, arguments.budget)
    require_room_for(arguments.study, Location.of(out))
    if settings.harness.model.model:
        require_writable(Location.of(out / "cache"))
    with redirect_stdout(sys.stderr):  # Keeps what a user's own class prints out of the results.
        result: StudyResult = study.run_study(release, settings)
    for name, table in result.tables.items():
        print(f"{name}.csv\n\n{markdown(table)}\n")
    write_outputs(arguments.study, result, Location.of(out))
    print(f"{', '.join(['Tables', *result.files])} and {PLOT}: {out}")
