"""Maps action words and ratings to signals."""

import re
from collections.abc import Sequence

import polars as pl

from personaworlds.schemas.errors import MissingSetting
from personaworlds.schemas.settings.input import InputSettings, Ratings
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.engagements.field_parsing.guesses import MOST_SIGNALS, guess_scale, guess_signal
from personaworlds.transforms.engagements.field_parsing.headers import WORDS, fold
from personaworlds.transforms.engagements.field_parsing.values import as_number, is_absent

IGNORE = "ignore"
UNKNOWN = "unknown"
FIVE_STARS = Ratings(like_from=4, dislike_up_to=2)
STAR_RANGE = (0.5, 5.0)
# One word, a few of which only the first has a capital, or a small number.
KEYWORD = r"[^\W\d](?:[^\W\d]|[:-]){0,31}|[^\W\d][a-z]{0,11}(?: [a-z]{1,12}){1,3}|-?[0-9]{1,3}([.,][0-9]{1,3})?"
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


def quotable(values: Sequence[str]) -> list[str]:
    """The values that a message may quote: keywords and small numbers, never an id, a name or a sentence."""
    return [value for value in values if re.fullmatch(KEYWORD, value)] if len(values) <= MOST_SIGNALS else []


def listed(values: Sequence[str]) -> str:
    """As `"a", "b" and 2 more values`."""
    shown = ", ".join(f'"{value}"' for value in quotable(values))
    n_hidden = len(values) - len(quotable(values))
    hidden = "a value" if n_hidden == 1 else f"{n_hidden:,} values"
    return f"{shown} and {hidden} more" if shown and n_hidden else shown or hidden


def unknown_signals(place: str, values: pl.Series) -> MissingSetting:
    """The error for the distinct values of `interaction_type` that are no known signal."""
    words = values.filter(as_number(values).is_null()).sort().to_list()
    example = next(iter(quotable(words or values.to_list())), "VALUE")
    mapping = f'map each value under [input.signals], as in "{example}" = "implicit_positive" (or "ignore")'
    if words:
        problem = "is not a known signal" if len(words) == 1 else "are not known signals"
        guess: dict[tuple[str, ...], object] = {
            ("input", "signals", word): guess_signal(word) for word in quotable(words)
        }
        return MissingSetting(
            f"{place}: {listed(words)} {problem}. Check input.columns.interaction_type, or {mapping}.", guess
        )
    numbers = values[as_number(values).arg_sort()].to_list()
    # Long numbers may be ids in the wrong column.
    is_scale = all(re.fullmatch(r"-?[0-9]{1,4}([.,][0-9]+)?", number) for number in numbers)
    return MissingSetting(
        f"{place}: interaction_type holds {listed(numbers)}, on a rating scale that is unclear. "
        f"Set input.ratings.like_from and input.ratings.dislike_up_to, or {mapping}.",
        guess_scale(values) if is_scale else {},
    )
