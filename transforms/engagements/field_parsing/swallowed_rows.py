"""Finds rows that have become part of another row's text, where their raw ids would be published."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.input import InputSettings
from personaworlds.transforms.engagements.field_parsing import signals
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder
from personaworlds.transforms.engagements.field_parsing.times import read_times
from personaworlds.transforms.engagements.field_parsing.values import as_text

Locate = Callable[[int], str]
KEYS = ("interaction_time", "object_id", "user_id", "interaction_type")
DELIMITERS = ("\t", ",", ";", "|", "::")
# A quick first test, which most texts fail: a delimiter right beside a date, a clock or a long number.
_TIME = r"(?:[0-9]{8}|[0-9][-/.][0-9A-Za-z]{1,3}[-/.][0-9]|[0-9]:[0-9]{2})"
MAY_HOLD_ROW = rf"[\t,;|][^\t,;|\n]{{0,40}}{_TIME}|{_TIME}[^\t,;|\n]{{0,20}}[\t,;|]|::[0-9]{{8}}"
# What surrounds a value in a row of CSV or JSON.
WRAPPING = r'^[\s{]*(?:"[^"]*"\s*:)?\s*"?|"?[\s}]*$'


def refuse_stray_quotes(
    text: str, spans: pl.DataFrame, header: Sequence[str], delimiter: str, finder: HeaderFinder, locate: Locate
) -> None:
    """Fails if the `first` and `last` lines of one of the text's rows are each a whole row by themselves.

    A real row has each of its columns on one line only. Lines count from 0, also for `locate`.
    """
    keys = {key: header.index(name) for key in KEYS if key in finder.aliases for name in finder.found(key, header)}
    if not keys or (spans := spans.filter(pl.col("first") < pl.col("last"))).is_empty():
        return
    lines = pl.Series([text]).str.split("\n")[0]
    is_whole = lines.str.count_matches(delimiter, literal=True) >= max(len(header) - header[-1:].count(""), 2) - 1
    spans = spans.filter(is_whole[spans["first"]], is_whole[spans["last"]])
    first, last = lines[spans["first"]], lines[spans["last"]]
    ends = [pl.lit(line.str.replace_all('"', "", literal=True).str.split(delimiter)) for line in (first, last)]
    tests = []
    if delimiter == "," and len(header) < 3:
        tests.append(~pl.lit(last).str.contains(r"^[^,]*,( |[0-9]{3}\b)"))  # As in prose, or in 1,000.
    for key, position in keys.items():
        one, other = (cells.list.get(position, null_on_oob=True).str.strip_chars() for cells in ends)
        tests.append(one.str.contains("^[-0-9.]+$") == other.str.contains("^[-0-9.]+$"))
        # Prose has commas too, so without a time to go by the ids must be alike.
        if key == "interaction_time" or (delimiter != "\t" and "interaction_time" not in keys):
            tests += [_form(one) == _form(other), one.str.contains("[0-9]")]
    for line in spans.filter(tests)["first"].head(1):
        raise InputError(
            f"{locate(line)}: a quote opens here and closes in a later row, so the rows between would become this "
            f"row's text. If the file's quotes are just characters, set {finder.section}.quoted = false; "
            "otherwise mend that line."
        )


@dataclass(frozen=True)
class RowPattern:
    """What a row of the log looks like. It holds no row's data."""

    places: dict[str, int]
    """The position of the time, the signal and the ids among the columns."""
    kinds_of_id: dict[str, list[str]]
    has_clock: bool

    @classmethod
    def of(cls, rows: pl.DataFrame, header: Sequence[str], finder: HeaderFinder) -> "RowPattern":
        places = {key: header.index(name) for key in KEYS for name in finder.found(key, header)}
        ids: dict[str, pl.Series] = {
            key: rows[key].drop_nulls().unique() for key in ("user_id", "object_id") if key in places
        }
        kinds = {key: sorted(pl.select(_kind_of_id(pl.lit(values)).unique())[:, 0]) for key, values in ids.items()}
        return cls(places, kinds, bool((rows["ts"] != rows["ts"].dt.truncate("1d")).any()))


def suspect_lines(rows: pl.DataFrame) -> pl.DataFrame:
    """The lines of those texts, among the standard rows that are kept, that may hold a row of the log."""
    kept, names = pl.col("reason").is_null(), [name for name in ("object_text", "user_text") if name in rows]
    texts = (rows.select("line", text=pl.when(kept).then(name)) for name in names)
    found = pl.concat(each.filter(pl.col("text").str.contains(MAY_HOLD_ROW)) for each in texts).unique("text")
    return found.with_columns(pl.col("text").str.split("\n")).explode("text", empty_as_null=False)


def refuse_rows_in_texts(lines: pl.DataFrame, pattern: RowPattern, settings: InputSettings, locate: Locate) -> None:
    """Fails if one of the `suspect_lines` is a row of the log, whatever format the log has by now.

    That is a line with a time, a signal and ids like the log's, in the order and at the distances of its columns.
    """
    if lines.is_empty() or "interaction_time" not in pattern.places or len(pattern.places) < 3:
        return
    for delimiter in DELIMITERS:
        cells = _cells_by_role(lines, delimiter, pattern.places)
        for key, kinds in pattern.kinds_of_id.items():
            cells = cells.filter(_kind_of_id(pl.col(key)).is_in(kinds))
        if len(cells) and "interaction_type" in pattern.places:
            found = signals.read_signals(as_text(cells["interaction_type"]), settings, stars=False)
            cells = cells.filter(found != signals.UNKNOWN)
        if len(cells):
            times = read_times(cells["interaction_time"], settings)
            # A table of days, pasted into a log that has clock times, is something else.
            is_alike = times != times.dt.truncate("1d") if pattern.has_clock else times.is_not_null()
            for line in cells.filter(is_alike)["line"].sort().head(1):
                raise InputError(
                    f"{locate(line)}: the text holds other rows of the log, whose raw ids would be published. A stray "
                    "quote has usually swallowed them. Set input.quoted = false, or export the log again, or leave "
                    "this row out with input.where."
                )


def _cells_by_role(lines: pl.DataFrame, delimiter: str, places: dict[str, int]) -> pl.DataFrame:
    """For each cell of each line, taken as a time, the cells that would then be the ids and the signal."""
    enough = pl.col("text").str.count_matches(re.escape(delimiter)) >= max(places.values()) - min(places.values())
    cells = lines.filter(enough).with_row_index("number").with_columns(pl.col("text").str.split(delimiter))
    cells = cells.explode("text", empty_as_null=False).with_columns(pl.col("text").str.replace_all(WRAPPING, ""))
    number, text, time = pl.col("number"), pl.col("text"), places["interaction_time"]
    roles = {key: pl.when(number.shift(time - at) == number).then(text.shift(time - at)) for key, at in places.items()}
    return cells.select("line", **roles).drop_nulls().filter(pl.col("interaction_time").str.contains(_TIME))


def _form(cell: pl.Expr) -> pl.Expr:
    """How a value begins, as in `9-9-9` for a date."""
    marked = cell.str.replace_all(r"\pL+", "a").str.replace_all(r"[0-9]{8,}(\.[0-9]+)?", "N")
    return marked.str.replace_all("[0-9]+", "9").str.head(5)


def _kind_of_id(ids: pl.Expr) -> pl.Expr:
    """Which of digits, letters, spaces and other marks each id has."""
    return pl.concat_str(ids.str.contains(kind).cast(pl.Int8) for kind in ("[0-9]", r"\pL", r"\s", r"[^\pL\s0-9]"))
