"""`personaworlds eval --split test` on a blind copy."""

from argparse import Namespace

from personaworlds.console import counted, one_line, warn
from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.history import Row
from personaworlds.harness.task_set import FREE, TaskSet
from personaworlds.models.client import TRUNCATION_HINT
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.manifest import Blind


def require_no_keys(arguments: Namespace, task_set: TaskSet) -> None:
    """Refuses the flags that read the answer key."""
    given = {
        "--answers": arguments.answers,
        "--against": arguments.against,
        "--judge": task_set.form == FREE,
        "--profile": arguments.profile not in (None, "none"),
        "--agent oracle": arguments.agent == "oracle",
    }
    for flag in filter(given.get, given):
        raise InputError(
            f"{flag} needs the answers, and {arguments.release} is a blind copy, which has none for the test split. "
            "Name the full release, or another --split."
        )


def report_predictions(summary: Row, task_set: TaskSet, spec: AgentSpec | None) -> None:
    counts, blind = summary["counts"], Blind(**task_set.release.manifest["blind"])
    if counts["error"] and not counts["predicted"]:
        raise Failure(f"Every answer was an error. The first: {one_line(summary['first_error'])}")
    print(
        f"This is a blind copy, so nothing was scored. {one_line(summary['agent'])} answered "
        f"{counts['predicted']:,} of {counted(counts['tasks'], 'test task')}.",
        f"Predictions: {summary['predictions']}",
        f"Whoever holds the full version {summary['version']} scores that file with:",
        f"  {blind.scoring_command}",
        sep="\n",
    )
    if counts["error"]:
        warn(f"{counted(counts['error'], 'error')}. The first: {one_line(summary['first_error'], 200)}")
    if counts["unanswered"]:
        warn(f"No answer for {counted(counts['unanswered'], 'task')}. Run again, with a higher spending cap, to go on.")
    if spec and spec.model:
        if truncated := spec.model.usage.truncated_prompts:
            warn(f"The server truncated {counted(truncated, 'prompt')}. {TRUNCATION_HINT}, then pass --restart.")
        spec.model.finish()
