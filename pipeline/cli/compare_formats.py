"""A `comparison_table` as text, CSV, Markdown, LaTeX and SVG. The names of runs and types stay text in each."""

from collections.abc import Callable

import polars as pl

from personaworlds.console import one_line, table_lines
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.comparison import OVERALL
from personaworlds.pipeline.cli.eval_report import format_mean
from personaworlds.pipeline.release.documents.card import escaped
from personaworlds.pipeline.release.documents.markdown import markdown_table
from personaworlds.studies.interface import Panel
from personaworlds.transforms.text.spreadsheet import guard_formulas

LEFT_OUT_MARK = " (not in overall)"
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # The default font has other glyphs in these places.
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # At the start of a row, these would be read as arguments of the line break before.
    | {"[": "{[}", "*": "{*}"}
)
# A plot's width grows with its types and their dots, beside room for the legend.
MARGIN_INCHES, TYPE_INCHES, DOT_INCHES, HEIGHT_INCHES = 4.0, 0.3, 0.08, 4.5


def _text(table: pl.DataFrame) -> str:
    return "\n".join(table_lines(_cells(table, one_line)))


def _csv(table: pl.DataFrame) -> str:
    return guard_formulas(table).write_csv(float_precision=4).removesuffix("\n")


def _markdown(table: pl.DataFrame) -> str:
    header, *rows = _cells(table, escaped)
    return markdown_table(header, rows)


def _latex(table: pl.DataFrame) -> str:
    """A `tabular` that needs no package."""
    header, *rows = _cells(table, lambda name: one_line(name).translate(LATEX_ESCAPES))
    rows = [[name, *(cell.strip().replace("-", "$-$") for cell in numbers)] for name, *numbers in rows]
    head, *types, overall = (" & ".join(row) + r" \\" for row in (header, *rows))
    begin, rule = rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\hline"
    return "\n".join([begin, rule, head, rule, *types, rule, overall, rule, r"\end{tabular}"])


FORMATS = {"text": _text, "csv": _csv, "markdown": _markdown, "latex": _latex}


def plot(table: pl.DataFrame, metric: str) -> bytes:
    # Imported here, so that a table does not wait for matplotlib.
    from personaworlds.studies.plot import svg

    rows = table.with_columns(type=pl.Series([_type_label(row, one_line) for row in table.iter_rows(named=True)]))
    first, runs = rows["run"][0], rows["run"].n_unique()
    panels = [Panel("Means, with 95% intervals over users", rows, "type", "mean", "run", "", metric)]
    if runs > 1:
        title = f"Each run less {first}, with paired 95% intervals"
        panels.append(Panel(title, rows, "type", "difference", "run", "", f"difference in {metric}"))
    width = MARGIN_INCHES + rows["type"].n_unique() * (TYPE_INCHES + DOT_INCHES * runs)
    return svg(panels, per_row=1, inches=(width, HEIGHT_INCHES))


def _cells(table: pl.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    """A row per type, with a column for each run and then for each difference from the first."""
    first, *others = names = [escape(name) for name in table["run"].unique(maintain_order=True)]
    cells = [["Type", "Tasks", *names, *(f"{name} less {first}" for name in others)]]
    for (name,), group in table.group_by("type", maintain_order=True):
        rows = group.to_dicts()
        # Beside paired intervals, each run's own would double the width and invite comparing their overlap.
        means = [_cell(row, "mean", with_interval=name == OVERALL or not others) for row in rows]
        differences = [_cell(row, "difference", with_interval=True) for row in rows[1:]]
        cells.append([_type_label(rows[0], escape), f"{rows[0]['tasks']:,}", *means, *differences])
    return cells


def _type_label(row: Row, escape: Callable[[str], str]) -> str:
    return escape(row["type"]) + ("" if row["in_overall"] else LEFT_OUT_MARK)


def _cell(row: Row, column: str, with_interval: bool) -> str:
    interval = [row[f"{column}_low"], row[f"{column}_high"]]
    return format_mean(row[column], interval if with_interval and None not in interval else None)
