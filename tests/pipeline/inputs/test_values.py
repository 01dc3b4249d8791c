"""Ids, dates and app names that could be misread without any error."""

from datetime import date

import polars as pl
import pytest

from personaworlds.schemas.errors import InputError
from tests.logs import HEADER, as_csv, read_log, write


def log_of(path, users=("ana",), times=("1710411721",)):
    return write(path, as_csv([[user, "a1", time, "like", "#Cats"] for user in users for time in times]))


def days(log):
    return log.frame["ts"].dt.date().to_list()


@pytest.mark.parametrize(
    "rounded", ["7.301234567890123e+18", "7.301234567890123E18", "7,30123E+18", "7e+18", "7301234567890123000.0"]
)
def test_an_id_that_was_a_float_is_a_bad_row(tmp_path, rounded):
    exact = ["7301234567890123456", "1e+05", "73e45", "12.0"]
    log = read_log(log_of(tmp_path / "log.csv", users=[*exact, rounded]))
    assert log.frame["user_id"].to_list() == exact and log.dropped == {"rounded_id": 1}


@pytest.mark.parametrize(("dtype", "large"), [(pl.Float64, 2**53 + 2), (pl.Float32, 2**24 + 2)])
def test_so_is_a_large_id_in_a_column_of_floats(tmp_path, dtype, large):
    rows = pl.DataFrame([["ana", item, 1710411721, "like", "#Cats"] for item in (7, large)], HEADER, orient="row")
    rows.cast({"object_id": dtype}).write_parquet(tmp_path / "log.parquet")
    log = read_log(tmp_path / "log.parquet")
    assert log.frame["object_id"].to_list() == ["7"] and log.dropped == {"rounded_id": 1}


def test_a_marker_for_no_value_is_no_user_and_no_text(tmp_path):
    people, markers = ["NA", "Nan", "Null", "0"], ["\\N", "NULL", "None", "nan", "undefined", "(not set)"]
    rows = [[user, "a1", "1710411721", "like", "NULL", "\\N"] for user in people + markers]
    log = read_log(write(tmp_path / "log.csv", as_csv(rows, [*HEADER, "user_text"])))
    assert log.frame.select("user_id", "object_text", "user_text").rows() == [(user, None, None) for user in people]
    assert log.dropped == {"no_user": len(markers)}


def test_dates_with_dots_keep_their_order_beside_american_ones(tmp_path):
    log = read_log(log_of(tmp_path / "log.csv", times=["03.02.2023", "2/27/2023", "3/2/2023"]))
    assert days(log) == [date(2023, 2, 3), date(2023, 2, 27), date(2023, 3, 2)]
    assert any("month first, unless they have dots" in note for note in log.plan.notes)


def test_dates_with_dots_do_not_decide_for_those_with_slashes(tmp_path):
    with pytest.raises(InputError, match="ambiguous dates: 03/02"):
        read_log(log_of(tmp_path / "log.csv", times=["27.02.2023", "3/2/2023"]))


def test_a_file_outside_the_sample_that_has_the_other_order_stops_the_build(tmp_path):
    for number in range(40):
        log_of(tmp_path / f"{number:02}.csv", times=["3/2/2023", "27/2/2023" if number == 1 else "2/27/2023"])
    with pytest.raises(InputError, match=r"01\.csv, line 3: the log has dates with the day first and"):
        read_log(tmp_path)


@pytest.mark.parametrize("time", ["2302271405", "638131035000000000"])
def test_numbers_that_only_look_like_unix_times_are_refused_with_a_cure_that_works(tmp_path, time):
    path = log_of(tmp_path / "log.csv", times=[time])
    with pytest.raises(InputError, match="could be Unix") as refusal:
        read_log(path)
    cure = str(refusal.value).split("interaction_time to ")[1].rstrip(".").replace("HEADER", "interaction_time")
    assert str(read_log(path, columns={"interaction_time": cure}).frame["ts"][0]) == "2023-02-27 14:05:00+00:00"


def test_apps_are_named_as_the_settings_spell_them(tmp_path):
    rows = [["ana", "a1", "1710411721", "like", "#Cats", app] for app in ("tik_tok", "TIKTOK", "Threads", "NULL")]
    path = write(tmp_path / "log.csv", as_csv(rows, [*HEADER, "app"]))
    log = read_log(path, columns={"platform": "app"}, platforms={"TikTok": "instagram"})
    assert log.frame["platform"].to_list() == ["TikTok", "TikTok", "threads", None]
    with pytest.raises(InputError, match=r'line 2: "TIKTOK", "tik_tok" are not platforms.*\[input.platforms\]'):
        read_log(path, columns={"platform": "app"})
