"""A study's panels as one SVG picture, with the same bytes for the same data."""

import io
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TypeVar

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from personaworlds.studies.interface import Panel

T = TypeVar("T")

PANELS_PER_ROW = 2
PANEL_INCHES = (6.4, 4.0)
# Markers differ as well as colours, for readers who cannot tell those apart.
MARKERS = "osD^vP*X"
STYLE = {
    "svg.hashsalt": "personaworlds",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def svg(panels: Sequence[Panel], per_row: int = PANELS_PER_ROW, inches: tuple[float, float] = PANEL_INCHES) -> bytes:
    return drawn_as_svg(panels, _draw, per_row, inches)


def drawn_as_svg(
    panels: Sequence[T], draw: Callable[[Axes, T], None], per_row: int, inches: tuple[float, float]
) -> bytes:
    across, down = min(len(panels), per_row), -(-len(panels) // per_row)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((inches[0] * across, inches[1] * down), layout="constrained")
        for place, panel in enumerate(panels, 1):
            draw(figure.add_subplot(down, across, place), panel)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _draw(axes: Axes, panel: Panel) -> None:
    rows = panel.rows.drop_nulls(panel.y)
    numeric = rows.schema[panel.x].is_numeric()
    ticks = rows[panel.x].unique(maintain_order=True).to_list()
    series = rows.partition_by(panel.series, maintain_order=True)
    for number, (points, marker) in enumerate(zip(series, cycle(MARKERS))):
        points = points.sort(panel.x) if numeric else points
        offset = 0.6 * ((number + 0.5) / len(series) - 0.5)
        x = points[panel.x] if numeric else [ticks.index(tick) + offset for tick in points[panel.x]]
        style = marker + ("-" if numeric else "")
        axes.errorbar(x, points[panel.y], _error_bars(points, panel.y), fmt=style, markersize=5, capsize=2)
    if panel.log_x:
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        axes.minorticks_off()
    elif not numeric:
        axes.set_xticks(range(len(ticks)), map(str, ticks), rotation=25, horizontalalignment="right")
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid(axis="y", alpha=0.3)
    if len(series) > 1:
        # Unless it is given them, the legend drops the names that start with an underscore.
        names = [str(points[panel.series][0]) for points in series]
        axes.legend(axes.containers, names, fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _error_bars(points: pl.DataFrame, y: str) -> np.ndarray | None:
    """How far each interval goes below and above its value."""
    if f"{y}_low" not in points.columns:
        return None
    lengths = points.select(below=pl.col(y) - pl.col(f"{y}_low"), above=pl.col(f"{y}_high") - pl.col(y))
    return lengths.fill_null(0).to_numpy().T.clip(0)
