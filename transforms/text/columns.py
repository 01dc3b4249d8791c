"""Runs a costly step on only the rows of a text column that need it."""

from collections.abc import Callable

import polars as pl


def map_where(texts: pl.Series, mask: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The texts, with `change` applied to those in the mask. `change` is not called if the mask selects none."""
    rows = mask.arg_true()
    return texts.clone().scatter(rows, change(texts.gather(rows))) if len(rows) else texts


def map_non_ascii(texts: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    return map_where(texts, texts.str.len_bytes() != texts.str.len_chars(), change)
