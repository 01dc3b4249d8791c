from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from personaworlds.schemas.settings.input import InputSettings
from personaworlds.transforms.engagements.field_parsing.times import read_times


def read(values, **options):
    return read_times(pl.Series(values), InputSettings(**options)).to_list()


def at(*clock):
    return datetime(2024, 3, 14, *clock, tzinfo=UTC)


SPELLINGS = {
    at(15, 22, 1): [
        "1710429721",
        "1710429721000",
        "1710429721000000",
        "1710429721000000999",
        "1710429721.0",
        "1,710,429,721",
        "1.710.429.721",
        "1.710429721e+09",
        "2024-03-14T15:22:01",
        "2024-03-14 15:22:01Z",
        "2024-03-14T20:52:01+05:30",
        "2024-03-14 07:22:01 -0800",
        "2024-03-14 17:22:01+02",
        "2024-03-14T16:22:01+01:00[Europe/Paris]",
        "2024-03-14T16:22:01[Europe/Paris]",
        "2024-03-14T15:22:01Z[Asia/Tokyo][u-ca=japanese]",
        "2024-03-14 12:22:01 America/Argentina/Buenos_Aires",
        "2024-03-14 10:22:01 (EST)",
        "2024-03-14 20:52:01 (UTC+05:30)",
        "2024-03-14 15:22:01 (Thursday)",
        "2024-03-14 15:22:01 UTC",
        "20240314T152201Z",
        "20240314152201",
        "2024/3/14 3:22:01 PM",
        "14/03/2024 15:22:01",
        "14.03.24, 15:22:01",
        "14-Mar-2024 15:22:01",
        "14/Mar/2024:08:22:01 -0700",
        "Thu, 14 Mar 2024 15:22:01 GMT",
        "Thu Mar 14 22:22:01 WIB 2024",
        "Thu Mar 14 2024 16:22:01 GMT+0100 (Central European Time)",
        "March 14th, 2024 at 3:22:01\u202fp.m.",
    ],
    at(15, 22, 1, 250_000): ["1710429721.25", "1710429721,25", "1710429721250", "2024-03-14 15:22:01,25"],
    at(0, 5): ["2024-03-14T00:05", "14/3/2024 12:05 AM"],
    at(): ["2024-03-14", "20240314", "14 March 2024", "14-Mar-24", "2024年3月14日"],
    None: [
        *("0", "-1", "42", "inf", "NaN", "1e400", "9" * 30, "1.71043E+09", "soon", "15:22", "2024-03", "2024-02-30"),
        *("1970-01-01T00:00:00Z", "0001-01-01", "9999-12-31", "2024-03-14 25:00", "2024-03-14 13:00 PM"),
        *("2024-03-14 10:00 (IST)", "2024-03-14 10:00 [Mars/Olympus]", "2024-03-14 10:00 (Pacific Time)"),
        *("2024-03-14 10:00 IST", "2024-03-14 or so", "03/14/2024", None),
    ],
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_spellings(expected):
    values = SPELLINGS[expected]
    assert dict(zip(values, read(values, day_first=True), strict=True)) == dict.fromkeys(values, expected)


def test_a_date_that_needs_the_order_waits_for_it():
    assert read(["01/02/2024", "02/02/2024"]) == [None, datetime(2024, 2, 2, tzinfo=UTC)]


def test_the_zone_moves_only_clocks_that_name_none():
    values = ["2024-03-14 16:00:00", "14 Mar 2024 16:00", "2024-03-14T15:00Z", "2024-03-14", "2024-03-31 02:30:00"]
    assert read(values, timezone="Europe/Paris") == [at(15), at(15), at(15), at(), None]
    assert read([datetime(2024, 3, 14, 16)], timezone="Europe/Paris") == [at(15)]
    assert read([date(2024, 3, 14)], timezone="Europe/Paris") == [at()]


def test_an_ambiguous_abbreviation_is_understood_as_the_named_zone_uses_it():
    values = ["2024-03-14 10:00 CDT", "2024-03-14 20:30 IST"]
    assert read(values, timezone="America/Chicago") == [at(15), None]
    assert read(values, timezone="Asia/Kolkata") == [None, at(15)]


@pytest.mark.parametrize(
    ("form", "value", "expected"),
    [
        ("seconds", "60", datetime(1970, 1, 1, 0, 1, tzinfo=UTC)),
        ("seconds", "0", None),
        ("seconds", "1710429721000", None),
        ("excel", "45365,625", at(15)),
        ("%Y|%m|%d %Hh%M", "2024|03|14 15h22", at(15, 22)),
        ("%y/%m/%d", "24/03/14", at()),
        ("%Y-%m-%d %H:%M %Z", "2024-03-14 10:22 EST", at(15, 22)),
        ("%b %d %H:%M %Z %Y", "Mar 14 16:22 CET 2024", at(15, 22)),
        ("%Y-%m-%d %H:%M %Z", "2024-03-14 10:22 CST", None),
    ],
)
def test_a_named_format(form, value, expected):
    assert read([value], time_format=form) == [expected]


PIECES = st.sampled_from([*"0123456789-/.:, +TZe", "2024", "03", "14", "mar", "pm", "utc", "1710429721", "٣"])


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=12).map("".join) | st.text(), min_size=1, max_size=30))
def test_any_value_is_a_plausible_time_or_none_whatever_its_neighbours(values):
    times = read(values, day_first=False, timezone="America/New_York")
    assert all(time is None or 1980 <= time.year < 2100 for time in times)
    assert read(values[:1], day_first=False, timezone="America/New_York") == times[:1]
