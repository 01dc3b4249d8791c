"""`personaworlds study`"""

import importlib
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from personaworlds import open_release
from pipeline.evaluation.settings import results_folder
from pipeline.studies.findings import Findings, markdown
from pipeline.studies.plot import svg
from transforms.spreadsheet import guard_formulas

PLOT = "plot.svg"


def run(arguments: Namespace) -> None:
    out = results_folder(arguments.out)
    study = importlib.import_module(f"pipeline.studies.{arguments.study}").study
    with redirect_stdout(sys.stderr):  # Whatever a user's own class prints is no result.
        findings: Findings = study(open_release(arguments.release), arguments)
    out.mkdir(parents=True, exist_ok=True)
    for name, table in findings.tables.items():
        guard_formulas(table).write_csv(out / f"{name}.csv", float_precision=4)
        print(f"{name}.csv\n\n{markdown(table)}\n")
    (out / PLOT).write_bytes(svg(findings.panels))
    print(f"Tables and {PLOT}: {out}")
