"""Maps action words and ratings to signals."""

import re

import polars as pl

from personaworlds.schemas.settings.input import InputSettings, Ratings
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.engagements.field_parsing.headers import WORDS, fold
from personaworlds.transforms.engagements.field_parsing.values import as_number, is_absent

IGNORE = "ignore"
UNKNOWN = "unknown"
FIVE_STARS = Ratings(like_from=4, dislike_up_to=2)
STAR_RANGE = (0.5, 5.0)
KNOWN_SIGNALS = {IGNORE: IGNORE} | {
    fold(word): signal for signal, words in WORDS["signals"].items() for word in (signal, *words)
}


def read_signals(text: pl.Series, settings: InputSettings, stars: bool = False) -> pl.Series:
    """A signal, `IGNORE`, `UNKNOWN` or null for each value. With `stars`, a rating outside `STAR_RANGE` is unknown."""
    distinct = text.drop_nulls().unique()
    configured = {_lookup_key(value): signal for value, signal in settings.signals.items()}
    signals = [
        settings.signals.get(value)
        or configured.get(_lookup_key(value))
        or KNOWN_SIGNALS.get(fold(value))
        or (None if absent else _rating_signal(value, number, settings.ratings, stars))
        for value, number, absent in zip(distinct, as_number(distinct), is_absent(distinct), strict=True)
    ]
    blank = configured.get("")
    return text.replace_strict(distinct, pl.Series(signals, dtype=pl.String), default=blank, return_dtype=pl.String)


def _lookup_key(value: str) -> str | float:
    """The form in which values are compared: a float for a number (`-1` is `-1.0`, not `1`), else the folded text."""
    return float(value.replace(",", ".")) if re.fullmatch(r"[-+]?[0-9]+([.,][0-9]+)?", value) else fold(value)


def _rating_signal(value: str, rating: float | None, rule: Ratings, stars: bool) -> str | None:
    if rating is None and rule != Ratings() and not fold(value).isalpha():
        return None  # Among ratings, #DIV/0! is a broken cell rather than another kind of engagement.
    if rating is None or rule == Ratings() or (stars and not STAR_RANGE[0] <= rating <= STAR_RANGE[1]):
        return UNKNOWN
    if rule.like_from is not None and rating >= rule.like_from:
        return Signal.EXPLICIT_POSITIVE.value
    if rule.dislike_up_to is not None and rating <= rule.dislike_up_to:
        return Signal.EXPLICIT_NEGATIVE.value
    return Signal.IMPLICIT_POSITIVE.value


def quoted_if_safe(value: str) -> str:
    """Quotes a value for an error message, but only a keyword or a small number, never an id or a sentence."""
    harmless = re.fullmatch(r"[A-Za-z][A-Za-z_-]{0,23}|[a-z]{1,12} [a-z]{1,12}|-?[0-9]{1,3}([.,][0-9]{1,3})?", value)
    return f'"{value}"' if harmless else "a value"


def unknown_signal_message(value: str) -> str:
    """The error message for a value that is no known signal, with how to fix it."""
    example = quoted_if_safe(value) if quoted_if_safe(value).startswith('"') else '"VALUE"'
    mapping = f'map each value under [input.signals], as in {example} = "implicit_positive" (or "ignore")'
    if as_number(pl.Series([value]))[0] is None:
        return f"{quoted_if_safe(value)} is not a known signal. Check input.columns.interaction_type, or {mapping}."
    return (
        f"interaction_type holds {quoted_if_safe(value)}, on a rating scale that is unclear. "
        f"Set input.ratings.like_from and input.ratings.dislike_up_to, or {mapping}."
    )
