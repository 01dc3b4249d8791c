"""Expressions, filters, and what the plan settles about dates and ratings."""

from datetime import UTC, date, datetime

import pytest
from pydantic import ValidationError

from personaworlds.pipeline.inputs import sample
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.input import InputSettings
from tests.logs import HEADER, as_csv, read_log, write

VIEWS = "app,uid,item,year,month,day,seconds,title\na,007,i,2024,3,2,10,x\na,7,i,2024,3,4,1.5,x\nb,8,i,2024,2,31,3,x\n"
COMPUTED = {
    "user_id": "app || ':' || uid",
    "interaction_time": "make_date(year, month, day)",
    "interaction_type": "CASE WHEN seconds < 2 THEN 'skip' ELSE 'view' END",
}


def log_of(tmp_path, times=("1710411721",), signals=("like",), header="rating"):
    rows = [["u", "i", time, signal, "x"] for time in times for signal in signals]
    return write(tmp_path / "log.csv", as_csv(rows, [*HEADER[:3], header, HEADER[4]]))


def test_columns_from_expressions(tmp_path):
    log = read_log(write(tmp_path / "log.csv", VIEWS), columns=COMPUTED)
    assert log.rows == [
        ("a:007", "i", datetime(2024, 3, 2, tzinfo=UTC), "implicit_positive", "x"),
        ("a:7", "i", datetime(2024, 3, 4, tzinfo=UTC), "implicit_negative", "x"),
    ]
    assert log.bad == [(4, "no_time")]


@pytest.mark.parametrize("constant", ["'save'", "explicit_positive"])
def test_a_constant_signal(tmp_path, constant):
    log = read_log(write(tmp_path / "log.csv", VIEWS), columns=COMPUTED | {"interaction_type": constant})
    assert set(log.frame["signal"]) == {"explicit_positive"}


def test_a_word_among_numbers_is_a_bad_row(tmp_path):
    path = write(tmp_path / "log.csv", VIEWS + "a,9,i,2024,3,2,5,x\n" * 20 + "a,9,i,2024,3,2,long,x\n")
    assert read_log(path, columns=COMPUTED).bad[-1] == (25, "bad_number")


def test_filtered_and_ignored_rows_are_not_errors(tmp_path):
    path = write(tmp_path / "log.csv", VIEWS + "b,8,i,2024,3,2,3,x\n" * 50)
    log = read_log(path, columns=COMPUTED, where="app = 'a' AND uid <> '8'", signals={"Skip": "ignore"})
    assert (log.dropped, log.bad) == ({"filtered": 51, "ignored": 1}, [])


@pytest.mark.parametrize("where", ["secnds > 2", "seconds >", "true; SELECT 1", "count(*) > 1", "app::INT > 0"])
def test_a_broken_condition_names_its_setting(tmp_path, where):
    with pytest.raises(InputError, match=r"input\.where"):
        read_log(write(tmp_path / "log.csv", VIEWS), columns=COMPUTED, where=where)


def test_an_expression_cannot_read_a_file(tmp_path):
    path = write(tmp_path / "log.csv", VIEWS)
    with pytest.raises(InputError, match="disabled"):
        read_log(path, columns=COMPUTED, where=f"app IN (SELECT app FROM read_csv('{path}'))")


def test_the_window_is_half_open(tmp_path):
    path = log_of(tmp_path, ["2024-02-29 23:59:59", "2024-03-01", "2024-03-02 09:59:59", "2024-03-02 10:00"])
    log = read_log(path, since=date(2024, 3, 1), until="2024-03-02T12:00:00+02:00")
    assert ([ts.day for ts in log.frame["ts"]], log.dropped) == ([1, 2], {"outside_window": 2})


def test_samples_keep_whole_users_and_nest(tmp_path):
    path = write(tmp_path / "log.csv", as_csv([[n % 500, n, "1710411721", "like", "x"] for n in range(1000)]))
    small, large = (read_log(path, sample=share).frame["user_id"] for share in (0.2, 0.5))
    assert set(small) < set(large)
    assert 70 < small.n_unique() < 130 and len(small) == 2 * small.n_unique()


@pytest.mark.parametrize(
    ("times", "settings", "month"),
    [
        (["01/02/2024", "13/02/2024"], {}, 2),
        (["01/02/2024", "02/13/2024"], {}, 1),
        (["01/02/2024"], {"day_first": True}, 2),
        (["01/02/2024"], {"time_format": "%m/%d/%Y"}, 1),
        (["01.02.2024"], {}, 2),
        (["03/03/2024"], {}, 3),
        (["45365.5"], {}, 3),
    ],
)
def test_dates_that_one_value_cannot_settle(tmp_path, times, settings, month):
    assert read_log(log_of(tmp_path, times), **settings).frame["ts"][0].month == month


@pytest.mark.parametrize("times", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]])
def test_ambiguous_dates_are_refused(tmp_path, times):
    with pytest.raises(InputError, match=r"input\.day_first"):
        read_log(log_of(tmp_path, times))


def test_the_deciding_date_may_lie_beyond_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_BYTES", 100)
    monkeypatch.setattr("personaworlds.pipeline.inputs.text_file.MAX_FIELD", 100)
    log = read_log(log_of(tmp_path, ["01/02/2024"] * 50 + ["13/02/2024"]))
    assert {ts.month for ts in log.frame["ts"]} == {2}


def test_five_stars_are_assumed_with_a_note(tmp_path):
    log = read_log(log_of(tmp_path, signals=["0.5", "2", "2.5", "3.5", "4", "5.0", "#DIV/0!"]))
    assert log.frame["signal"].to_list() == [
        *["explicit_negative"] * 2,
        *["implicit_positive"] * 2,
        *["explicit_positive"] * 2,
    ]
    assert log.dropped == {"no_signal": 1}
    assert "4 stars and up" in log.plan.notes[-1]


@pytest.mark.parametrize(
    ("header", "ratings"), [("rating", "5 7"), ("rating", "0 5"), ("rating", "1 3"), ("event", "1 5")]
)
def test_an_unclear_scale_is_refused(tmp_path, header, ratings):
    with pytest.raises(InputError, match=r"input\.ratings\.like_from"):
        read_log(log_of(tmp_path, signals=ratings.split(), header=header))


def test_thresholds_and_mapped_values_work_together(tmp_path):
    path = log_of(tmp_path, signals=["0.0", "3", "7", "10"])
    log = read_log(path, ratings={"like_from": 8, "dislike_up_to": 3}, signals={"0": "ignore"})
    assert log.frame["signal"].to_list() == ["explicit_negative", "implicit_positive", "explicit_positive"]


@pytest.mark.parametrize(
    "settings",
    [
        {"timezone": "Mars/Olympus"},
        {"encoding": "hex"},
        {"delimiter": ";;"},
        {"delimiter": '"'},
        {"time_format": "minutes"},
        {"signals": {"1": "good"}},
        {"since": "2024-02-01", "until": "2024-01-01"},
        {"ratings": {"like_from": 2, "dislike_up_to": 4}},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        InputSettings(**settings)
