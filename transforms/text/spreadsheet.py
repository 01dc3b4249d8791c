"""Keeps a spreadsheet from running the text of a CSV file as formulas."""

import polars as pl

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def guard_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Puts an apostrophe before any text that a spreadsheet would run as a formula. Numbers are left alone."""
    return frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1"))
