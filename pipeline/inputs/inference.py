"""Infers from a sample what single values cannot tell: the time format, the day-month order and the rating scale."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from personaworlds.pipeline.inputs.sample import InputSample
from personaworlds.schemas.errors import InputError, MissingSetting
from personaworlds.schemas.settings.input import Ratings
from personaworlds.transforms.engagements.field_parsing.headers import WORDS, matching_headers
from personaworlds.transforms.engagements.field_parsing.records import ColumnMapping, Records
from personaworlds.transforms.engagements.field_parsing.signals import FIVE_STARS, STAR_RANGE, UNKNOWN, read_signals
from personaworlds.transforms.engagements.field_parsing.standard import LogRules
from personaworlds.transforms.engagements.field_parsing.times import MIXED_ORDERS, DateOrder, year_last_dates
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text

# Serial days of 1990 to 2050. No Unix time of a real log is this small.
EXCEL_DAYS = (32_874, 54_789)
TIME_COLUMN = ("input", "columns", "interaction_time")
_MONTH_DAY_HOUR = "(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])(?:[01][0-9]|2[0-3])"
# Numbers that pass for Unix times in the 2030s and later, or in 1990: the pattern, what else they could be, the unit
# that they pass for, and the expression that reads them the other way.
LOOKALIKES = (
    (
        f"^(?:19[89]|20[0-9])[0-9]{_MONTH_DAY_HOUR}$",
        "a date and an hour, as in 2024031415",
        "seconds",
        "strptime(HEADER::TEXT, '%Y%m%d%H')",
    ),
    (
        f"^[23][0-9]{_MONTH_DAY_HOUR}[0-5][0-9]$",
        "a date and a minute, as in 2403141522",
        "seconds",
        "strptime(HEADER::TEXT, '%y%m%d%H%M')",
    ),
    ("^6[34][0-9]{16}$", ".NET ticks", "nanoseconds", "make_timestamp(HEADER // 10 - 62135596800000000)"),
)


def infer_settings(sample: InputSample, rules: LogRules, is_movielens: bool) -> tuple[LogRules, list[str]]:
    """The rules with the inferred settings filled in, and a note for each assumption."""
    settings, notes = rules.settings, []
    if settings.time_format is None:
        times = pl.concat(_times(rules.columns, sample.records))
        headers = rules.columns.finder.found("interaction_time", sample.header)
        for pattern, meaning, unit, expression in LOOKALIKES:
            if times.str.contains(pattern).sum() > 0.9 * len(times):
                raise MissingSetting(
                    f"{sample.file} has times that could be Unix {unit} or {meaning}. Set "
                    f"input.time_format to {unit}, or input.columns.interaction_time to {expression}.",
                    {TIME_COLUMN: expression.replace("HEADER", f'"{headers[0]}"')} if headers else {},
                )
        if as_number(times).is_between(*EXCEL_DAYS).sum() > 0.9 * len(times):
            settings = settings.model_copy(update={"time_format": "excel"})
            notes.append("Times are read as a spreadsheet's serial days; input.time_format changes that.")
        elif settings.day_first is None and (order := _date_order(sample, rules.columns, times)).inferred:
            rules, day_first = replace(rules, date_order=order), order.dotted if order.other is None else order.other
            settings = settings.model_copy(update={"day_first": day_first})
            unless = ", unless they have dots" if order.dotted != day_first and _has_dots(times) else ""
            notes.append(
                f"Dates are read with the {'day' if day_first else 'month'} first{unless}; input.day_first sets that."
            )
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


def _has_dots(times: pl.Series) -> bool:
    return year_last_dates(times)["dotted"].any()


def _date_order(sample: InputSample, columns: ColumnMapping, times: pl.Series) -> DateOrder:
    """The order of day and month. Dates with dots are decided apart, as they come from other countries' exports."""
    dates = year_last_dates(times.unique())
    if dates.is_empty():
        return DateOrder()
    read_more = _times(columns, sample.read_more())
    while True:
        dotted, other = dates.filter("dotted"), dates.filter(~pl.col("dotted"))
        order = DateOrder(_proven_day_first(sample, dotted), _proven_day_first(sample, other))
        is_decided = (order.dotted if other.is_empty() else order.other) is not None
        if is_decided or (more := next(read_more, None)) is None:
            break
        dates = pl.concat([dates, year_last_dates(more.unique())]).unique()
    if order.other is None:
        for one, two, _ in other.filter(pl.col("first") != pl.col("second")).sort(pl.all()).head(1).rows():
            raise MissingSetting(
                f"{sample.file} has ambiguous dates: {one:02}/{two:02} could be day/month or month/day. "
                "Set input.day_first to true or false.",
                {("input", "day_first"): _is_shorter_day_first(other)},
            )
    # No country writes the month first between dots.
    return order._replace(dotted=order.dotted is not False)


def _is_shorter_day_first(dates: pl.DataFrame) -> bool:
    """A log with no day past the 12th is short, so the part that varies more is likely to be the day."""
    return dates["first"].n_unique() > dates["second"].n_unique()


def _proven_day_first(sample: InputSample, dates: pl.DataFrame) -> bool | None:
    first, second = pl.col("first"), pl.col("second")
    by_day = len(dates.filter(first.is_between(13, 31), second <= 12))
    by_month = len(dates.filter(second.is_between(13, 31), first <= 12))
    if by_day and by_month:
        raise InputError(f"{sample.file} {MIXED_ORDERS}")
    return bool(by_day) if by_day or by_month else None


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
