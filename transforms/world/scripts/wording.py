"""Fills the slots of scripts' lines, and applies each speaker's voice."""

from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import SLOT
from personaworlds.transforms.writing.typesetting import typeset
from personaworlds.transforms.writing.voice import TRAITS, styles, with_endings

# From day 0, 1 January 1970.
WEEKDAYS = pl.Series(["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"])


def slot_values(value_rows: pl.Series, cast_refs: pl.Series) -> pl.Series:
    """The value of each row of `Library.values` in the telling that `cast_ref` names."""
    values, ranges = _values()
    first, n, salt, is_correction = (column.to_numpy() for column in ranges[value_rows])
    key = cast_refs.to_numpy()
    other = np.where(is_correction, 1 + keyed_random.below(n - 1, "corrected value", key, salt), 0)
    return values.gather(first + (keyed_random.below(n, "value", key, salt) + other) % n)


def word_lines(lines: pl.DataFrame, steps: pl.DataFrame) -> pl.Series:
    """The text of each line.

    A line has its row in the library (`line`), its row in `steps` (`scene`), a `key`, and a voice and `register` or
    nulls. `steps` has `cast_ref`, `day_zero`, and a column for each slot that is not the script's own.
    """
    if lines.is_empty():
        return pl.Series("text", dtype=pl.String)
    pieces, starts = _pieces()
    line = lines["line"].to_numpy()
    owner, piece = expand_ranges(starts[line], starts[line + 1])
    is_slot = pieces["slot"].is_not_null().to_numpy()[piece]
    is_used = np.bincount(piece[~is_slot], minlength=len(pieces)) > 0
    # Piece 0 is a space, as `typeset` expects.
    words = pl.concat([pl.Series([" "]), pieces["text"].filter(is_used)])
    numbers = np.cumsum(is_used.astype(np.int64))[piece]
    numbers[is_slot] = len(words) + np.arange(is_slot.sum())
    values = _fill(pieces[piece[is_slot]], lines["scene"].to_numpy()[owner[is_slot]], steps)

    written = library.load().lines
    # What is quoted or pasted is somebody else's spelling.
    is_verbatim = pl.lit(_is_verbatim()[line])
    voiced = lines.select("key", *TRAITS, pl.when(~is_verbatim).then("register"), written["ornament"].gather(line))
    style = styles(voiced)
    texts = pl.concat([words, values], rechunk=True)
    return with_endings(typeset(texts, len(words), numbers, starts[line + 1] - starts[line], style), style)


def _fill(slots: pl.DataFrame, row: IntArray, steps: pl.DataFrame) -> pl.Series:
    values = pl.repeat(None, len(slots), dtype=pl.String, eager=True)
    for (source,), here in (
        slots.with_row_index("at").with_columns(row=row).partition_by("source", as_dict=True).items()
    ):
        if source == "own":
            found = slot_values(here["value_row"], steps["cast_ref"].gather(here["row"]))
        elif source == "day":
            found = WEEKDAYS.gather((steps["day_zero"].gather(here["row"]) + here["day"]) % 7)
        else:
            found = steps[str(source)].gather(here["row"])
        if found.has_nulls():
            raise ValueError(f"A script was chosen whose slot {source} has no value")
        values = values.scatter(here["at"], found)
    return values


@derived
def _pieces() -> tuple[pl.DataFrame, IntArray]:
    """Every line cut into words and slots, and where each line's pieces start."""
    known = library.load()
    script = known.plots["script"].gather(known.steps["plot"].gather(known.lines["step"]))
    cut = known.lines.select(script, pl.col("text").str.extract_all(rf"{SLOT}|[^{{]+"))
    own = known.values.select("script", "slot").with_row_index("value_row")
    slot = pl.when(pl.col("text").str.starts_with("{")).then(pl.col("text").str.strip_chars("{}"))
    day = pl.col("slot").str.extract(r"^day(\d+)$").cast(pl.Int64)
    source = pl.when(pl.col("value_row").is_not_null()).then(pl.lit("own")).when(day.is_not_null()).then(pl.lit("day"))
    pieces = (
        cut.explode("text").with_columns(slot=slot).join(own, on=["script", "slot"], how="left", maintain_order="left")
    )
    starts = np.concatenate([[0], cut["text"].list.len().cast(pl.Int64).cum_sum().to_numpy()])
    return pieces.select("text", "slot", "value_row", day=day, source=source.otherwise("slot")), starts


@cache
def _is_verbatim() -> pl.Series:
    return library.load().lines["text"].str.contains('["\n]')


@cache
def _values() -> tuple[pl.Series, pl.DataFrame]:
    """All values end to end, and each slot's range of them."""
    values, n = library.load().values, pl.col("values").list.len().cast(pl.Int64)
    ranges = values.select((n.cum_sum() - n).alias("first"), n, "salt", pl.col("corrects").is_not_null())
    return values["values"].explode(), ranges
