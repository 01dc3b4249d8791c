"""Converts any column to text or to numbers, so that a value reads the same from every file format."""

import polars as pl

from personaworlds.transforms.engagements.field_parsing.headers import WORDS
from personaworlds.transforms.text.columns import map_non_ascii, map_where
from personaworlds.transforms.text.markup import strip_markup
from personaworlds.transforms.text.tags import FIELD_SEPARATOR

PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
CALENDAR_DAYS = 3_000_000  # From 1970 to just past the year 9999.
# The whole numbers that a float holds exactly, by whether it has 64 bits.
EXACT_UP_TO = {True: 2.0**53, False: 2.0**24}
# `12e45` could be hexadecimal, so a float must have a point or a plus.
FLOAT_ID = r"^-?(?:[0-9][.,][0-9]+[eE]\+?[0-9]{1,3}|[0-9][eE]\+[0-9]{1,3}|[0-9]{16,}\.0+)$"
# A no-break space, and at least every character that NFC may change or join: marks, jamo, and duplicates of others.
MAY_CHANGE = (
    r"[\xa0\p{M}\u0374\u037e\u0387\u0958-\u0fff\u1100-\u11ff\u1f70-\u2001\u2126-\u212b\u2329\u232a\u2adc\uf900-\ufb4f"
    r"\U00010000-\U0001efff\U0002f800-\U0002fa1f]"
)


def as_text(values: pl.Series) -> pl.Series:
    """Trimmed text, null where empty. Whole floats lose their `.0`, as pandas makes floats of ids with gaps."""
    if isinstance(values.dtype, pl.List | pl.Array):
        return _list_as_text(values)
    if values.count() == 0 or values.dtype.is_nested() or values.dtype in (pl.Object, pl.Duration):
        return pl.Series(dtype=pl.String).clear(len(values))
    if values.dtype == pl.Binary:
        try:
            values = values.cast(pl.String)
        except pl.exceptions.PolarsError:
            values = values.map_elements(_decoded, return_dtype=pl.String)
    elif values.dtype in (pl.Date, pl.Datetime):
        values = in_calendar_range(values)
    elif values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String).str.strip_chars()
    empty = text.str.len_bytes() == 0
    return pl.select(pl.when(~empty).then(text)).to_series() if empty.any() else text


def as_value(values: pl.Series) -> pl.Series:
    """As `as_text`, and also null where an export wrote a marker such as `NULL` for a missing value."""
    text = as_text(values)
    is_marker = text.is_in(WORDS["null_markers"])
    return pl.select(pl.when(~is_marker).then(text)).to_series() if is_marker.any() else text


def is_rounded(ids: pl.Series, text: pl.Series) -> pl.Series:
    """Whether each id has been through a float too short to hold it. `text` is the same ids as text."""
    if ids.dtype.is_float():
        return ids.fill_nan(None).abs() >= EXACT_UP_TO[ids.dtype == pl.Float64]
    is_float = text.str.contains(FLOAT_ID)
    if not is_float.any():
        return is_float
    # A spreadsheet shows only six digits, however small the number. Other programs write all that the float has.
    is_large = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).abs() >= EXACT_UP_TO[True]
    return is_float & (is_large | text.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]{2}$"))


def in_calendar_range(times: pl.Series) -> pl.Series:
    """Nulls out-of-range times such as a database's "infinity", on which polars would panic or overflow."""
    per_day = 86_400 * PER_SECOND[times.dtype.time_unit] if isinstance(times.dtype, pl.Datetime) else 1
    days = times.to_physical() // per_day
    return pl.select(pl.when(days.abs() < CALENDAR_DAYS).then(times)).to_series()


def _decoded(value: bytes) -> str:
    """Decodes bytes as UTF-8, or as hex digits if they are not valid UTF-8 (a binary UUID, for example)."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()


def _list_as_text(values: pl.Series) -> pl.Series:
    try:
        parts = values.cast(pl.List(pl.String))
    except pl.exceptions.PolarsError:
        return pl.Series(dtype=pl.String).clear(len(values))
    return as_text(parts.list.join("|").str.replace_all("|#", " #", literal=True))


def as_number(text: pl.Series) -> pl.Series:
    """Finite floats, with a decimal point or comma. `1,234` could be either of two numbers, so it is null."""
    pointed = text.str.replace(r"^([-+]?[0-9]+),([0-9]{1,2}|[0-9]{4,})$|^([-+]?0|[0-9]{4,}),([0-9]+)$", "$1$3.$2$4")
    number = pl.lit(pointed.cast(pl.Float64, strict=False))
    return pl.select(pl.when(number.is_finite()).then(number)).to_series()


def is_absent(text: pl.Series) -> pl.Series:
    """Whether each value is null or a word for a missing number, as opposed to unreadable."""
    return text.str.to_lowercase().is_in(WORDS["no_number"]).fill_null(True)


def as_normalized_text(values: pl.Series) -> pl.Series:
    """Text with normalized accents (NFC), spaces and line ends."""
    text = as_text(values)
    if text.str.contains("\r", literal=True).any():
        text = text.str.replace_all("\r\n?", "\n")
    return map_non_ascii(text, lambda some: map_where(some, some.str.contains(MAY_CHANGE), _normalized))


def _normalized(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def join_fields(columns: list[pl.Series]) -> pl.Series:
    """An item's text fields as one text without markup, with `FIELD_SEPARATOR` between them."""
    texts = [pl.lit(as_normalized_text(strip_markup(as_value(column)))) for column in columns]
    present = [pl.when(text != blank for blank in WORDS["no_text"]).then(text) for text in texts]
    if len(present) == 1:
        return pl.select(present).to_series()
    return as_text(pl.select(pl.concat_str(present, separator=FIELD_SEPARATOR, ignore_nulls=True)).to_series())
