"""Parses timestamps in any common format. Each value is parsed by itself, and an unreadable one becomes null."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple
from zoneinfo import available_timezones

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.input import TIME_UNITS, InputSettings
from personaworlds.transforms.engagements.field_parsing.headers import WORDS
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text, in_calendar_range
from personaworlds.transforms.engagements.shard import TIME

MICROS = {"seconds": 10**6, "milliseconds": 10**3, "microseconds": 1}
# Outside these years a time is a placeholder such as 0 or 9999-12-31. Within them, a number's size gives its unit.
EARLIEST, LATEST = datetime(1980, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
EXCEL_DAYS_TO_1970 = 25_569

CLOCK = (
    r"(?:^|[t\s,_:-])(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?"
    r"\s*(?:(?<half>[ap])\.?m\b\.?)?\s*(?<zone>[a-z]{1,5})?\s*(?<offset>[+-][0-9]{1,2}(?::?[0-9]{2})?)?"
)
YEAR_LAST = r"^(?<first>[0-9]{1,2})[/.-] ?(?<second>[0-9]{1,2})[/.-] ?(?<year>[0-9]{4}|[0-9]{2})\b"
DOTTED = r"^[0-9]+\."
DATES = (
    r"^(?<year>[0-9]{4})[/.年-] ?(?<month>[0-9]{1,2})[/.月-] ?(?<day>[0-9]{1,2})[日.]?$",
    r"^(?<year>[0-9]{4})(?<month>[0-9]{2})(?<day>[0-9]{2})$",
    r"^(?<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?[ /-]?(?<month>[a-z]{3})[a-z]*\.?[ /-]?(?<year>[0-9]{4}|[0-9]{2})$",
    r"^(?<month>[a-z]{3})[a-z]*\.?[ -](?<day>[0-9]{1,2})(?:st|nd|rd|th)?[ -](?<year>[0-9]{4})$",
)
NOISE = r"^'|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?|\bat\b"
# What may follow a time: anything in brackets, or a zone such as Europe/Paris.
SUFFIX = r"\s*(?:[(\[]\s*(?<bracketed>[^()\[\]]*?)\s*[)\]]|\s(?<bare>[a-z]{2,}(?:/[a-z][a-z0-9_+-]*)+))(?:\[.*\])?$"
MIXED_ORDERS = (
    "has dates with the day first and dates with the month first. Mend the export, or read the dates with an "
    "expression in input.columns.interaction_time. With input.day_first set, all are read that way or are bad rows."
)


class DateOrder(NamedTuple):
    """Whether the day comes first, in dates like 01.02.2024 and in those like 01/02/2024. None is undecided."""

    dotted: bool | None = None
    other: bool | None = None

    @property
    def inferred(self) -> bool:
        return self != (None, None)

    def swapped(self) -> "DateOrder":
        return DateOrder(*(None if day_first is None else not day_first for day_first in self))


def read_times(values: pl.Series, settings: InputSettings, order: DateOrder | None = None) -> pl.Series:
    """`order` is the inferred one. Without it, `input.day_first` holds for all dates."""
    if order is None or not order.inferred:
        order = DateOrder(settings.day_first, settings.day_first)
    if isinstance(values.dtype, pl.Datetime | pl.Date):
        return _in_range(_from_temporal(in_calendar_range(values), settings.timezone))
    text, form = as_text(values), settings.time_format
    if form in TIME_UNITS:
        return _from_unit(text, form, settings.timezone)
    if form:
        return _in_range(_from_pattern(text, form, settings.timezone))
    times = pl.repeat(None, len(text), dtype=TIME, eager=True)
    has_clock = text.str.contains(":", literal=True)
    iso, free_form = partial(_iso, zone=settings.timezone), partial(_free_form, zone=settings.timezone, order=order)
    for read, may_fit in ((_unix, ~has_clock), (iso, has_clock), (free_form, text.is_not_null())):
        unread = (times.is_null() & may_fit).arg_true()
        if len(unread):
            found = _in_range(read(text.gather(unread)))
            times = times.to_physical().scatter(unread, found.to_physical()).cast(TIME)
    return times


def year_last_dates(text: pl.Series) -> pl.DataFrame:
    """The `first` and `second` numbers of each date like 01/02/2024, and whether it is `dotted`."""
    dates = text.str.to_lowercase().str.replace_all(NOISE, "").str.strip_chars()
    parts = dates.str.extract_groups(YEAR_LAST).struct.unnest().select("first", "second").cast(pl.Int32)
    return parts.with_columns(dotted=dates.str.contains(DOTTED)).drop_nulls()


def _in_range(times: pl.Series) -> pl.Series:
    return pl.select(pl.when(pl.lit(times).is_between(EARLIEST, LATEST, closed="left")).then(times)).to_series()


def _from_local(times: pl.Series, zone: str) -> pl.Series:
    """Local times as UTC. A time that a clock change repeats is its first occurrence; one that it skips is null."""
    local = times.dt.cast_time_unit("us")
    if zone != "UTC":
        local = _in_range(local.dt.replace_time_zone("UTC")).dt.replace_time_zone(None)
    return local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.convert_time_zone("UTC")


def _from_temporal(values: pl.Series, zone: str) -> pl.Series:
    if not isinstance(values.dtype, pl.Datetime):
        return values.cast(TIME, strict=False)
    if values.dtype.time_zone:
        return values.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
    return _from_local(values, zone)


def _from_pattern(text: pl.Series, pattern: str, zone: str) -> pl.Series:
    try:
        times = text.str.to_datetime(pattern, strict=False, time_unit="us")
    except pl.exceptions.PolarsError:
        raise InputError("input.time_format is not a pattern for a time. Use one such as %d/%m/%Y %H:%M.") from None
    if "%Z" in pattern and times.dtype == pl.Datetime("us"):
        # Polars skips over the zone's name, so it is found again by its place among the words.
        before, after = pattern.split("%Z", 1)
        place = -1 if not after.strip() else len(before.split()) - (not before.endswith(" "))
        words = text.str.to_lowercase().str.extract_all(r"\S+").list.get(place, null_on_oob=True)
        return _in_named_zones(times, words.str.extract(r"([a-z][a-z0-9/_:+-]*)\W*$"), zone)
    has_clock = any(code in pattern for code in ("%H", "%I", "%T", "%R", "%X", "%r", "%k", "%l", "%c"))
    return _from_temporal(times, zone if has_clock else "UTC")


def _from_unit(text: pl.Series, unit: str, zone: str) -> pl.Series:
    """Parses numeric times in the unit that the settings name. Unix times may be close to 1970, but not zero."""
    if unit == "excel":
        days = as_number(text)
        clocks = ((days - EXCEL_DAYS_TO_1970) * 86_400).round().cast(pl.Int64, strict=False).clip(0, 2**33) * 10**6
        local = _from_local(clocks.cast(pl.Datetime("us")), zone)
        return _in_range(clocks.cast(TIME).zip_with(days == days.floor(), local))
    micros = _in_micros(_numbers(text), unit)
    return pl.select(pl.when(micros.is_between(1, int(LATEST.timestamp()) * 10**6)).then(micros.cast(TIME)))[:, 0]


def _numbers(text: pl.Series) -> tuple[pl.Expr, pl.Expr]:
    """Each value as an exact integer if it is one, and as a float."""
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return pl.lit(whole), pl.lit(whole.cast(pl.Float64))
    grouped = pl.lit(text).str.contains(r"^[0-9]{1,3}(?:[,. '’\u00a0\u202f][0-9]{3}){2,}(?:[.,]00?)?$")
    digits = pl.lit(text).str.replace(r"[.,]00?$", "").str.replace_all("[^0-9]", "")
    # A spreadsheet's 1.71235E+09 has lost its hours.
    rounded = pl.lit(text).str.contains(r"^[0-9](?:[.,][0-9]{1,5})?E\+[0-9]+$")
    plain = pl.when(grouped).then(digits).when(~rounded).then(pl.lit(text).str.replace(",", ".", literal=True))
    text = pl.select(plain.str.strip_prefix("'")).to_series()
    return pl.lit(text.cast(pl.Int64, strict=False)), pl.lit(text.cast(pl.Float64, strict=False))


def _in_micros(numbers: tuple[pl.Expr, pl.Expr], unit: str) -> pl.Expr:
    whole, number = numbers
    if unit == "nanoseconds":
        return pl.coalesce(whole // 1000, (number / 1000).round().cast(pl.Int64, strict=False))
    # Whole microseconds of these years are exact in a float.
    return (number * MICROS[unit]).round().cast(pl.Int64, strict=False)


def _unix(text: pl.Series) -> pl.Series:
    numbers = _numbers(text)
    size, latest = numbers[1], LATEST.timestamp() * 1e6
    factor = pl.coalesce(pl.when(size < latest / per_unit).then(float(per_unit)) for per_unit in MICROS.values())
    micros = (size * factor).round().cast(pl.Int64, strict=False)
    return pl.select(micros.fill_null(_in_micros(numbers, "nanoseconds")).cast(TIME)).to_series()


def _iso(text: pl.Series, zone: str) -> pl.Series:
    """Parses ISO 8601, which is much faster than parsing the other formats."""
    text = text.str.replace(" ", "T", literal=True)
    zoned = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False, time_unit="us", cache=False).cast(TIME)
    if not zoned.has_nulls():
        return zoned
    local = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False, time_unit="us", cache=False)
    return zoned.fill_null(_from_local(local, zone))


def _free_form(text: pl.Series, zone: str, order: DateOrder) -> pl.Series:
    """Parses a date in digits or English words, with or without a time of day. Any other text gives null."""
    distinct = text.unique()
    plain = distinct.str.to_lowercase().str.replace_all(NOISE, "")
    suffix = plain.str.extract_groups(SUFFIX).struct.unnest().select(pl.coalesce(pl.all()).replace("", None))[:, 0]
    cleaned = plain.str.replace(SUFFIX, "").str.replace(
        r"^([0-9]{8})[t _]?([0-9]{2})([0-9]{2})([0-9]{2})([.z+-]|$)", "$1 $2:$3:$4$5"
    )
    day = _dates(cleaned.str.replace(CLOCK, " ").str.replace_all(r"[\s,]+", " ").str.strip_chars(), order)
    named = pl.coalesce("offset", "zone", pl.lit(suffix))
    clock = cleaned.str.extract_groups(CLOCK).struct.unnest().select(micros=_clock(), zone=named)
    wall = (day.cast(pl.Datetime("us")).to_physical() + clock["micros"]).cast(pl.Datetime("us"))
    times = _in_named_zones(wall, clock["zone"], zone).zip_with(cleaned.str.contains(CLOCK), day.cast(TIME))
    return text.replace_strict(distinct, times, return_dtype=TIME)


def _in_named_zones(wall: pl.Series, names: pl.Series, default: str) -> pl.Series:
    """Clock times as UTC, each in the zone that it names in lower case, or else in `default`. Null for another name.

    An abbreviation with several meanings, such as CST, is understood if `default` goes by it at that time.
    """
    local = _from_local(wall, default)
    if names.count() == 0:
        return local
    own_name = local.dt.convert_time_zone(default).dt.strftime("%Z").str.to_lowercase()
    readings = [
        (pl.lit(wall.to_physical()) - _offset(pl.lit(names))).cast(TIME),
        pl.when(names.is_null() | (names == own_name)).then(local),
    ]
    for name in names.filter(names.str.contains("/", literal=True)).unique():
        if name in _iana_zones():
            readings.append(pl.when(names == name).then(_from_local(wall, _iana_zones()[name])))
    return pl.select(pl.coalesce(readings)).to_series()


@cache
def _iana_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _dates(dates: pl.Series, order: DateOrder) -> pl.Series:
    """Parses dates without times. One like 01/02/2024 is null while its order is undecided."""
    first, second = pl.col("first").cast(pl.Int32), pl.col("second").cast(pl.Int32)
    dotted, other = (pl.lit(day_first, pl.Boolean) for day_first in order)
    day_first = pl.when(dates.str.contains(DOTTED)).then(dotted).otherwise(other)
    day = pl.when(day_first | (first == second)).then(first).when(~day_first).then(second)
    year_last = dates.str.extract_groups(YEAR_LAST + "$").struct.unnest()
    readings = [year_last.select("year", month=(first + second - day).cast(pl.String), day=day.cast(pl.String))]
    readings += [dates.str.extract_groups(pattern).struct.unnest() for pattern in DATES]
    year = pl.col("year").str.replace("^([0-7].)$", "20$1").str.replace("^(..)$", "19$1")
    months = {name: str(number) for name, number in WORDS["months"].items()}
    iso = pl.concat_str(year, pl.col("month").replace(months), "day", separator="-")
    isos = pl.select(pl.coalesce(reading.select(iso).to_series() for reading in readings)).to_series()
    return isos.str.to_date("%Y-%m-%d", strict=False)


def _clock() -> pl.Expr:
    """Microseconds since midnight."""
    hour, minute, second = (pl.col(part).cast(pl.Int64).fill_null(0) for part in ("hour", "minute", "second"))
    fraction = pl.col("fraction").fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64)
    half = pl.col("half")
    valid = (hour < pl.when(half.is_null()).then(24).otherwise(13)) & (minute < 60) & (second <= 60)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Int64))
    return pl.when(valid).then(((hour * 60 + minute) * 60 + second) * 10**6 + fraction)


def _offset(zone: pl.Expr) -> pl.Expr:
    """Microseconds east of UTC, or null if the zone is no offset and no abbreviation with one meaning."""
    offset = zone.replace(WORDS["zones"]).str.replace("^(?:utc|gmt) ?", "")
    parts = offset.str.extract_groups(r"^([+-])([0-9]{1,2}?):?([0-9]{2})?$").struct
    minutes = parts.field("2").cast(pl.Int64) * 60 + parts.field("3").cast(pl.Int64).fill_null(0)
    return pl.when(parts.field("1") == "-").then(-minutes).otherwise(minutes) * 60 * 10**6
