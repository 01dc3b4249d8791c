from datetime import date, timedelta

import polars as pl
import pytest

from personaworlds.transforms.as_of import join_latest

STAYS = pl.DataFrame({"user": [1, 2, 1, 1], "from_ts": [20, 15, 10, 20], "city": ["Bern", "Oslo", "Lima", "Rome"]})
ROWS = pl.DataFrame({"user": [1, 2, 1, 3, 1, 2], "ts": [25, 15, 5, 30, 20, 14]})


@pytest.mark.parametrize(
    ("strictly_before", "cities"),
    [(False, ["Rome", "Oslo", None, None, "Rome", None]), (True, ["Rome", None, None, None, "Lima", None])],
)
def test_each_row_keeps_its_place_and_gets_its_users_latest_row(strictly_before, cities):
    found = join_latest(ROWS, STAYS, since="from_ts", strictly_before=strictly_before)
    assert found.select("user", "ts").equals(ROWS)
    assert found["city"].to_list() == cities


def test_a_row_older_than_the_tolerance_is_not_found():
    days = pl.DataFrame({"ts": [date(2026, 1, day) for day in (9, 3)]})
    trends = pl.DataFrame({"ts": [date(2026, 1, 1)], "tag": ["snow"]})
    assert join_latest(days, trends, by=None, tolerance=timedelta(days=2))["tag"].to_list() == [None, "snow"]
