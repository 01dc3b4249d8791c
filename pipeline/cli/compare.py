"""`personaworlds compare`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import polars as pl

from personaworlds.console import counted, say, warn
from personaworlds.harness.finished_run import FinishedRun, run_names
from personaworlds.harness.scoring.comparison import comparison_table, shared_rows
from personaworlds.harness.scoring.means import small_types
from personaworlds.harness.scoring.metrics import DEFAULT_METRICS, METRICS, metric_rows
from personaworlds.pipeline.cli.compare_formats import FORMATS, plot
from personaworlds.pipeline.cli.eval_report import small_type_notes
from personaworlds.pipeline.cli.eval_settings import results_folder
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.studies.outputs import PLOTS


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    flag("runs", nargs="+", metavar="RUN", help="the --out folders of eval; the others are compared with the first")
    flag("--metric", choices=METRICS, help=f"default: the first of {', '.join(DEFAULT_METRICS)} that every run has")
    flag("--format", choices=tuple(FORMATS), default="text", help="of the table, which is printed (default: text)")
    flag("--plot", metavar="FILE.svg", help="also draw the means and the paired differences")


def run(arguments: Namespace) -> None:
    plot_file = _plot_file(arguments.plot) if arguments.plot else None
    runs = [FinishedRun.read(results_folder(folder)) for folder in arguments.runs]
    for other in runs[1:]:
        other.require_same_tasks(runs[0].identity, runs[0].folder)
    names, metric = run_names(runs), arguments.metric or _default_metric(runs)
    _require_metric(runs, metric)
    shared = shared_rows([one.results for one in runs], metric)
    if shared[0].is_empty():
        raise InputError("These runs have no task in common. Give `eval` the same --types, --split and --users.")
    table = comparison_table(dict(zip(names, shared, strict=True)))
    if plot_file:
        PLOTS.at(plot_file.parent).write(plot_file.name, plot(table, metric), "--plot")
    say(f"Mean {metric} on the {counted(len(shared[0]), 'task')} that every run has, with 95% intervals over users")
    print(FORMATS[arguments.format](table))
    for note in small_type_notes(small_types(shared[0]), shared[0]["type"].unique().sort().to_list()):
        say(note)
    for name, rows in zip(names, shared, strict=True):
        if missing := len(rows.filter(pl.col("status").is_in(["error", "unanswered"]))):
            warn(f"{name} has an error or no answer on {missing:,} of these tasks, and gets no credit for them.")


def _plot_file(path: str) -> Location:
    file = Location.of(path)
    if not file.name.lower().endswith(".svg") or file.name.lower() == ".svg":
        raise InputError(f"--plot {path}: the plot is an SVG picture. Give a name that ends in .svg.")
    require_outside_releases(file.parent, "--plot")
    PLOTS.at(file.parent).require_room([file.name], "--plot")
    require_writable(file.parent, "--plot")
    return file


def _default_metric(runs: Sequence[FinishedRun]) -> str:
    common = (name for name in DEFAULT_METRICS if all(len(metric_rows(one.results, name)) for one in runs))
    return next(common, DEFAULT_METRICS[0])


def _require_metric(runs: Sequence[FinishedRun], metric: str) -> None:
    for one in runs:
        if metric_rows(one.results, metric).is_empty():
            has = ", ".join(name for name in METRICS if len(metric_rows(one.results, name))) or "none"
            raise InputError(
                f"{one.folder} has no {metric}; of the metrics, it has {has}. Leave it out, or give a --metric that "
                "every run has."
            )
