"""Prints the summary of an `eval` run."""

from collections.abc import Collection

from personaworlds.console import counted, one_line, table_lines, warn
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.means import MIN_TYPE_TASKS
from personaworlds.harness.scoring.metrics import DEFAULT_METRICS
from personaworlds.harness.scoring.retrieval import RECALL_AT
from personaworlds.models.client import TRUNCATION_HINT

# A judge that errs more often than this on any kind of answer cannot tell two decent agents apart.
MAX_JUDGE_ERROR_RATE = 0.2
NO_CREDIT = "guesses or wrong answers"


def report_lines(summary: Row) -> list[str]:
    counts, tokens = summary["counts"], summary["tokens"]
    tally = ", ".join(f"{counts[name]:,} {name}" for name in ("scored", "retrieved", "unanswered") if counts[name])
    lines = [
        f"{one_line(summary['agent'])} on version {summary['version']}: {counted(counts['tasks'], 'task')} of "
        f"{counted(counts['users'], 'user')}; {tally or 'none scored'}, {counted(counts['error'], 'error')}",
        f"{tokens['prompt']:,} prompt tokens, {tokens['reply']:,} reply tokens, {summary['seconds']:,.1f} seconds",
    ]
    if summary["by_type"]:
        lines += ["", "Scores, where 0 is guessing and 1 is perfect, with 95% intervals over users"]
        lines += _table({"Score": summary}, summary["counts_by_type"])
        lines += small_type_notes(summary["small_types"], summary["by_type"])
        if counts["scored"] < counts["tasks"]:
            answered = format_mean(summary["answered"]["overall"], summary["answered"]["intervals"]["overall"])
            lines += [f"On only the {counted(counts['scored'], 'scored task')}, of every type: {answered.strip()}"]
        platforms = [[n, _cell(summary, "by_platforms", n)] for n in summary["by_platforms"]]
        lines += ["", *table_lines([["Platforms in the evidence", "Score"], *platforms], "  ")]
    if counts["retrieved"] and (retrieval := summary["retrieval"]):
        lines += ["", "Recall at k of all valid evidence"]
        lines += _table({f"At {k}": retrieval[name] for name, k in RECALL_AT.items()})
        lines += ["", f"All cited events against the key's evidence, on {counted(retrieval['tasks'], 'task')}"]
        lines += _table({name.title(): retrieval[name] for name in ("recall", "precision", "f1")})
        if not summary["by_type"]:
            lines += small_type_notes(summary["small_types"], summary["counts_by_type"])
    if summary["comparison"]:
        lines += ["", *_comparison_lines(summary["comparison"])]
    return [*lines, ""]


def small_type_notes(small: Collection[str], types: Collection[str]) -> list[str]:
    """A line on the small ones among `types`, if there are any."""
    left_out = [one_line(name) for name in types if name in small]
    if not left_out:
        return []
    if len(left_out) == len(types):
        return [f"No type has {MIN_TYPE_TASKS} tasks, so overall is the mean of them all, and is rough."]
    return [f"Left out of overall, with fewer than {MIN_TYPE_TASKS} tasks: {', '.join(left_out)}."]


def format_mean(mean: float | None, interval: list[float] | None) -> str:
    if mean is None:
        return "    -"
    return f"{mean:z5.2f}" + (f" ({interval[0]:z.2f} to {interval[1]:z.2f})" if interval else "")


def trial_lines(trial: Row) -> list[str]:
    mistakes = {"right": "failed", "vague": "passed", "wrong": "passed"}
    return [
        f"The judge {mistakes[kind]} {row['error_rate']:.0%} of {counted(row['judged'], f'{kind} answer')}."
        if row["judged"]
        else f"The judge gave no verdict on a {kind} answer."
        for kind, row in trial.items()
    ]


def print_warnings(summary: Row, asked: bool) -> None:
    if left := summary["counts"]["unanswered"]:
        hint = "The spending cap was reached: run again, with a higher one, to go on. " if asked else ""
        warn(f"No answer for {counted(left, 'task')}. {hint}They count as {NO_CREDIT}.")
    for message, count in summary["errors"].items():
        warn(f"{counted(count, 'error')}, counted as {NO_CREDIT}: {one_line(message, 200)}")
    if summary["model"] and (failed := summary["model"]["failed_calls"]):
        warn(f"Calls to the model failed: {', '.join(f'{count} {reason}' for reason, count in failed.items())}.")
    if truncated := summary["truncated_prompts"]:
        warn(
            f"The server truncated {counted(truncated, 'prompt')}, so these scores are of a model that read only part "
            f"of what it was given. {TRUNCATION_HINT}, then run again with --restart."
        )
    if cut := summary["cut_prompts"]:
        warn(
            f"History was cut from {counted(cut, 'prompt')} to fit context_tokens. If the model can read more, "
            "raise that with --set, and run again with --restart."
        )
    if summary["judge"] and (truncated := summary["judge"]["truncated_prompts"]):
        warn(f"The server truncated {counted(truncated, 'prompt')} of the judge. {TRUNCATION_HINT}, then run again.")
    trial = summary["judge"]["trial"] if summary["judge"] else {}
    if any((row["error_rate"] or 0) > MAX_JUDGE_ERROR_RATE for row in trial.values()):
        warn("The judge did badly in its trial, so these scores say little. Use a stronger one.")


def _comparison_lines(comparison: Row) -> list[str]:
    against, by_metric = f"Against {one_line(comparison['agent'])}", {"score": comparison} | comparison["retrieval"]
    for metric in DEFAULT_METRICS:
        if (compared := by_metric.get(metric)) and compared["tasks"]:
            table = _table({name.title(): compared[name] for name in ("this", "other", "difference")})
            return [f"{against}: {metric} on the {counted(compared['tasks'], 'task')} that both have", *table]
    return [f"{against}: no task has a score in both runs, or cites in both."]


def _table(columns: dict[str, Row], counts: Row | None = None) -> list[str]:
    """A row per type and a column per set of scores, with each type's counts beside them if they are given."""
    count_columns = {"Scored": "scored", "Errors": "error"} if counts else {}
    rows = [["Type", *columns, *count_columns]]
    for name in counts or next(iter(columns.values()))["by_type"]:
        cells = [_cell(scores, "by_type", name) for scores in columns.values()]
        rows.append([name, *cells, *(f"{counts[name][status]:,}" for status in count_columns.values() if counts)])
    overall = [format_mean(scores["overall"], scores["intervals"]["overall"]) for scores in columns.values()]
    return table_lines([*rows, ["overall", *overall, *[""] * len(count_columns)]], "  ")


def _cell(scores: Row, group: str, name: str) -> str:
    return format_mean(scores[group].get(name), scores["intervals"][group].get(name))
