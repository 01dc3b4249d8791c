"""Text that stays text when a CSV file is opened in a spreadsheet."""

import polars as pl

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def guard_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe goes before any text that a spreadsheet would run. Numbers are left alone."""
    return frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1"))
