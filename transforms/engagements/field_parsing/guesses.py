"""Likely values for the settings that a log lacks. They are only offered, and never used without the owner's word."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

import polars as pl

from personaworlds.schemas.settings.input import InputSettings
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.engagements.field_parsing.headers import WORDS
from personaworlds.transforms.engagements.field_parsing.records import Records
from personaworlds.transforms.engagements.field_parsing.times import DateOrder, read_times
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text

# A column with more values than this holds no signals.
MOST_SIGNALS = 30
# On a scale of ratings, likes start and dislikes end at these shares of the way up.
LIKE_FROM, DISLIKE_UP_TO = 0.75, 0.35

NO_GUESS = "HEADER"

Columns = Mapping[str, pl.Series]


def guess_column(column: str, columns: Columns) -> str | None:
    """The header most likely to hold a standard column, by its name and its values; or a constant, if one would do."""
    texts = {header: text for header, values in columns.items() if len(text := as_text(values).drop_nulls())}
    times = [header for header in texts if _holds_times(columns[header].drop_nulls())]
    others = {header: text for header, text in texts.items() if header not in times}
    named = [header for header in (*times, *others) if _has_hint(header, column)]
    if column == "interaction_time":
        return next((header for header in (*named, *times) if header in times), None) or next(iter(named), None)
    named = [header for header in named if header in others]
    if column == "user_id":
        return next(iter(named), "'me'")
    if column == "interaction_type":
        few = [header for header, text in others.items() if text.n_unique() <= MOST_SIGNALS]
        worded = [header for header in few if any(map(_known_signal, others[header].unique()))]
        return next((header for header in (*named, *worded) if header in few), Signal.IMPLICIT_POSITIVE.value)
    others = {header: text for header, text in others.items() if not _has_hint(header, "user_id")}
    if column == "object_text":
        return _best(others, lambda header, text: (header in named, text.str.count_matches(r"\p{L} \p{L}").mean()))
    return _best(others, lambda header, text: (header in named, "id" in _words(header), text.n_unique()))


def first_in_lists(records: Records) -> dict[str, pl.Series]:
    """Columns such as `items[1].id`, for the plain keys of the first object in each of JSON's lists."""
    found: dict[str, list[str]] = {}
    for name, values in records.nested.items() if records.keyed else ():
        lists = (text for text in values.drop_null()[:100].to_pylist() if re.match(r"\[\s*\{.*\]$", text, re.DOTALL))
        for text in lists:
            with suppress(ValueError):
                for key, value in json.loads(text)[0].items():
                    if f"{name}{key}".isidentifier() and isinstance(value, str | int):
                        found.setdefault(f"{name}[1].{key}", []).append(str(value))
    return {name: pl.Series(values) for name, values in found.items()}


def guess_signal(value: str) -> str:
    """By a known word within it, as in `video_share`. An action that undoes another, as `unlike` does, is ignored."""
    undoes = any(word in WORDS["undoing"] or word.removeprefix("un") in _signal_words() for word in _unknown(value))
    return "ignore" if undoes else _known_signal(value) or Signal.IMPLICIT_POSITIVE.value


def guess_scale(values: pl.Series) -> dict[tuple[str, ...], object]:
    """Settings for a column of numbers: thresholds, or a signal each for the 0 and 1 of a click."""
    numbers = as_number(values).drop_nulls().unique().sort().to_list()
    if set(numbers) <= {0, 1}:
        signals = (Signal.IMPLICIT_NEGATIVE, Signal.IMPLICIT_POSITIVE)
        return {("input", "signals", f"{number:g}"): signals[int(number)].value for number in numbers}
    low, span = numbers[0], numbers[-1] - numbers[0]
    like_from = next(number for number in numbers if number >= low + LIKE_FROM * span)
    below = [number for number in numbers if number <= low + DISLIKE_UP_TO * span and number < like_from]
    thresholds = {"like_from": like_from} | ({"dislike_up_to": below[-1]} if below else {})
    return {("input", "ratings", name): value for name, value in thresholds.items()}


def _best(columns: Columns, merit: Callable[[str, pl.Series], tuple[object, ...]]) -> str | None:
    return max(columns, key=lambda header: merit(header, columns[header]), default=None)


def _holds_times(values: pl.Series) -> bool:
    times = read_times(values, InputSettings(day_first=True), DateOrder())
    return bool(
        times.fill_null(read_times(values, InputSettings(day_first=False), DateOrder())).count() > 0.9 * len(values)
    )


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _has_hint(header: str, column: str) -> bool:
    return any(
        word.removesuffix("id").removesuffix("s") in WORDS["hints"][column] for word in _words(header) if word != "id"
    )


def _signal_words() -> dict[str, str]:
    return {word: signal for signal, words in WORDS["signals"].items() for word in words}


def _unknown(value: str) -> list[str]:
    return [word for word in _words(value) if word not in _signal_words()]


def _known_signal(value: str) -> str | None:
    joined = f"_{'_'.join(_words(value))}_"
    found = [word for word in _signal_words() if f"_{word}_" in joined]
    return _signal_words()[max(found, key=len)] if found else None
