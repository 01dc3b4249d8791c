"""Pseudonyms as 10 bytes instead of 20 hex digits, while rows travel from the log to their shard.

polars stores values of up to 12 bytes inline, and longer ones behind a pointer that every sort, join and copy must
follow. Packed ids are in the same order as their text.
"""

import polars as pl
import pyarrow.compute as pc

IDS = ("user_id", "item_id")


def packed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(name).str.decode("hex") for name in IDS if name in frame.columns)


def unpacked(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(name).bin.encode("hex") for name in IDS if frame.schema.get(name) == pl.Binary)


def dictionary_encode(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values, and each value's index among them. A null has a null index."""
    coded = pc.dictionary_encode(values.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()))
    return pl.Series(coded.dictionary), pl.Series(coded.indices)
