"""Infers from a sample what single values cannot tell: the time format, the day-month order and the rating scale."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from personaworlds.pipeline.inputs.sample import InputSample
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.input import Ratings
from personaworlds.transforms.engagements.field_parsing.headers import WORDS, matching_headers
from personaworlds.transforms.engagements.field_parsing.records import ColumnMapping, Records
from personaworlds.transforms.engagements.field_parsing.signals import FIVE_STARS, STAR_RANGE, UNKNOWN, read_signals
from personaworlds.transforms.engagements.field_parsing.standard import LogRules
from personaworlds.transforms.engagements.field_parsing.times import year_last_dates
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text

# Serial days of 1990 to 2050. No Unix time of a real log is this small.
EXCEL_DAYS = (32_874, 54_789)
# An hour as warehouses write it, 2024031415. As Unix seconds it would pass for a time in the 2030s.
DATE_AND_HOUR = r"^(?:19[89]|20[0-9])[0-9](?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])(?:[01][0-9]|2[0-3])$"


def infer_settings(sample: InputSample, rules: LogRules, is_movielens: bool) -> tuple[LogRules, list[str]]:
    """The rules with the inferred settings filled in, and a note for each assumption."""
    settings, notes = rules.settings, []
    if settings.time_format is None:
        times = pl.concat(_times(rules.columns, sample.records))
        if times.str.contains(DATE_AND_HOUR).sum() > 0.9 * len(times):
            raise InputError(
                f"{sample.file} has times that could be Unix seconds or a date and an hour, as in 2024031415. Set "
                "input.time_format to seconds, or input.columns.interaction_time to strptime(HEADER::TEXT, '%Y%m%d%H')."
            )
        if as_number(times).is_between(*EXCEL_DAYS).sum() > 0.9 * len(times):
            settings = settings.model_copy(update={"time_format": "excel"})
            notes.append("Times are read as a spreadsheet's serial days; input.time_format changes that.")
        elif settings.day_first is None and (day_first := _day_first(sample, rules.columns, times)) is not None:
            settings = settings.model_copy(update={"day_first": day_first})
            notes.append(f"Dates are read with the {'day' if day_first else 'month'} first; input.day_first sets that.")
    stars = settings.ratings == Ratings() and (is_movielens or _has_five_stars(sample, rules))
    if stars:
        settings = settings.model_copy(update={"ratings": FIVE_STARS})
        notes.append(
            "Ratings of 4 stars and up are explicit positives, 2 and under explicit negatives, "
            "and the rest implicit positives; input.ratings changes that."
        )
    return replace(rules, settings=settings, stars=stars), notes


def _times(columns: ColumnMapping, batches: Iterable[Records]) -> Iterator[pl.Series]:
    return (as_text(columns.times(records)).drop_nulls() for records in batches)


def _day_first(sample: InputSample, columns: ColumnMapping, times: pl.Series) -> bool | None:
    """Whether dates put the day before the month, or None if no date has its year last. Fails if it cannot tell."""
    dates = year_last_dates(times.unique())
    if dates.is_empty():
        return None
    first, second = pl.col("first"), pl.col("second")
    read_more = _times(columns, sample.read_more())
    while True:
        by_day = len(dates.filter(first.is_between(13, 31), second <= 12))
        by_month = len(dates.filter(second.is_between(13, 31), first <= 12))
        if by_day and by_month:
            raise InputError(
                f"{sample.file} has dates with the day first and dates with the month first. "
                "Mend the export, or set input.day_first to true or false and the others become bad rows."
            )
        if by_day or by_month:
            return bool(by_day)
        if (more := next(read_more, None)) is None:
            break
        dates = pl.concat([dates, year_last_dates(more.unique())]).unique()
    # No country writes the month first between dots.
    if dates["dotted"].all() or dates.filter(first != second).is_empty():
        return True
    one, other = dates.filter(first != second).sort(first, second).row(0)[:2]
    raise InputError(
        f"{sample.file} has ambiguous dates: {one:02}/{other:02} could be day/month or month/day. "
        "Set input.day_first to true or false."
    )


def _has_five_stars(sample: InputSample, rules: LogRules) -> bool:
    """Whether the signal is a rating column with a number above 4, which is taken for a scale of 0.5 to 5 stars."""
    found = rules.columns.finder.found("interaction_type", sample.header)
    if not any(matching_headers(name, found) for name in WORDS["rating_headers"]):
        return False
    for records in sample.read_more():
        distinct = as_text(rules.columns.get("interaction_type", records)).drop_nulls().unique()
        ratings = as_number(distinct.filter(read_signals(distinct, rules.settings) == UNKNOWN)).drop_nulls()
        if len(distinct) and ratings.is_empty():
            return False
        # A rating off the scale is refused, with its line, when its row is read.
        if (ratings > STAR_RANGE[1] - 1).any():
            return True
    return False
