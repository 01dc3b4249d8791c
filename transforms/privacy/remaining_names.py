"""Lists what still reads as a name in scrubbed text, for a person to review."""

import polars as pl

from personaworlds.transforms.privacy.full_names import find_full_names, in_names
from personaworlds.transforms.privacy.tokens import split_words

# An example starts this many characters before its name.
LEAD = 50


def remaining_names(texts: pl.Series) -> pl.DataFrame:
    """A row for each text and name in it: `term`, `name` as written, whether it `is_full`, and an `example`."""
    words = split_words(texts)
    full = find_full_names(words)
    is_first_name = pl.col("common_given") & (pl.col("usage") == "proper") & ~in_names(full)
    lone = words.with_row_index("first").filter(is_first_name).select("row", "first", last="first", term="word")
    names = pl.concat([full.with_columns(is_full=True), lone.with_columns(is_full=False)], how="diagonal")
    names = names.sort("first").unique(["row", "term"], keep="first")
    gap, written = (pl.col(name).str.len_chars().cast(pl.Int64) for name in ("gap", "written"))
    places = words.select(end=(gap + written).cum_sum().over("row"), length=written)
    start, end = (places["end"] - places["length"]).gather(names["first"]), places["end"].gather(names["last"])
    text = pl.lit(texts.gather(names["row"]))
    return names.select(
        "term",
        "is_full",
        name=text.str.slice(pl.lit(start), pl.lit(end - start)),
        example=text.str.slice(pl.lit((start - LEAD).clip(0)), 4 * LEAD),
    )
