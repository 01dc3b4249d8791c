"""A study's settings and result, and its tables as Markdown. Column `x` has its 95% interval in `x_low`, `x_high`."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from personaworlds.console import one_line
from personaworlds.harness.settings import EvalSettings


@dataclass(frozen=True)
class StudySettings:
    out: Path
    """The results folder, where a model's replies are cached."""
    users: int | None
    """The size of a stable sample of users, or None for all."""
    harness: EvalSettings
    """The model, the embedder and the memories' limits."""
    agent: str
    """For `twins`: the agent that answers."""
    memory: str | None
    """For `storage`: the memory behind the gates, `facts` if None. For `quality`: a developer's `module:Class`."""
    budget: int | None
    """For `learning`: the entries that the memory may hold, or None for the default."""


@dataclass(frozen=True)
class Panel:
    """A plot of `y` against `x` for each value of `series`: lines if `x` is a number, else dots side by side."""

    title: str
    rows: pl.DataFrame
    x: str
    y: str
    series: str
    x_label: str
    y_label: str
    log_x: bool = False


@dataclass(frozen=True)
class StudyResult:
    tables: dict[str, pl.DataFrame]
    """Each table by the name of its file, without `.csv`."""
    panels: list[Panel]
    files: dict[str, bytes] = field(default_factory=dict)
    """Other outputs, by name."""


def markdown(table: pl.DataFrame) -> str:
    """Formats a table as Markdown, with each interval in the cell of its value."""
    ends = {f"{name}_{end}" for name in table.columns for end in ("low", "high")}
    names = [name for name in table.columns if name not in ends]
    rows = [[_cell(row, name) for name in names] for row in table.iter_rows(named=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *rows])


def _cell(row: dict[str, object], name: str) -> str:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return _text(row[name]) + ("" if low is None else f" ({_text(low)} to {_text(high)})")


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:z.2f}" if value == value else ""
    return "" if value is None else f"{value:,}" if type(value) is int else one_line(value).replace("|", "\\|")
