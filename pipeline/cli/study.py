"""`personaworlds study`"""

import importlib
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from personaworlds.pipeline.cli.eval_settings import results_folder
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.cli.study_flags import STUDIES
from personaworlds.reader.release import open_release
from personaworlds.studies.findings import Findings, markdown
from personaworlds.studies.plot import svg
from personaworlds.transforms.text.spreadsheet import guard_formulas

PLOT = "plot.svg"


def add_flags(command: ArgumentParser) -> None:
    studies = command.add_subparsers(dest="study", required=True, metavar="STUDY")
    for name, declare in STUDIES.items():
        study = studies.add_parser(name, help=declare.__doc__, description=declare.__doc__, allow_abbrev=False)
        add_release(study)
        study.add_argument("--out", required=True, metavar="DIR", help="for a CSV file per table, and plot.svg")
        study.add_argument("--users", type=positive, metavar="N", help="a stable sample of this many users")
        declare(study)


def run(arguments: Namespace) -> None:
    out = results_folder(arguments.out)
    study = importlib.import_module(f"personaworlds.studies.{arguments.study}").study
    with redirect_stdout(sys.stderr):  # Whatever a user's own class prints is no result.
        findings: Findings = study(open_release(arguments.release), arguments)
    out.mkdir(parents=True, exist_ok=True)
    for name, table in findings.tables.items():
        guard_formulas(table).write_csv(out / f"{name}.csv", float_precision=4)
        print(f"{name}.csv\n\n{markdown(table)}\n")
    (out / PLOT).write_bytes(svg(findings.panels))
    print(f"Tables and {PLOT}: {out}")
