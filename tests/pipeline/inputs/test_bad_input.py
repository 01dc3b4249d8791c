"""Bad rows are counted and placed; bad files are refused with a fix."""

import gzip
import json

import polars as pl
import pytest

from personaworlds.pipeline.inputs import text_file
from personaworlds.schemas.errors import InputError
from tests.logs import HEADER, ROWS, as_csv, read_log, write

GOOD = ["u", "i", "1710411721", "like", "x"]
BAD_TIME = ["u", "i", "soon", "like", "x"]
OBJECT = json.dumps(dict(zip(HEADER, GOOD, strict=True)))


def test_each_bad_row_has_its_line_and_reason(tmp_path):
    rows = {
        "wrong_field_count": [*GOOD, "more"],
        "no_user": ["", *GOOD[1:]],
        "no_item": ["u", " ", *GOOD[2:]],
        "no_time": ["u", "i", "", "like", "x"],
        "bad_time": ["u", "i", "0", "like", "x"],
        "no_signal": ["u", "i", "1710411721", "", "x"],
        "rounded_id": ["1.23457E+17", *GOOD[1:]],
        "too_long": [*GOOD[:4], "x" * 100_001],
    }
    log = read_log(write(tmp_path / "log.csv", "Title\n" + as_csv([ROWS[2], [], *rows.values(), GOOD[:3]])))
    assert log.bad == list(enumerate([*rows, "wrong_field_count"], start=6))
    assert len(log.rows) == 1


def test_a_databases_infinity_is_a_bad_row(tmp_path):
    rows = pl.DataFrame([GOOD] * 2, HEADER, orient="row")
    times = pl.Series([1710411721000, 2**63 - 1]).cast(pl.Datetime("ms"))
    rows.with_columns(interaction_time=times).write_parquet(tmp_path / "log.parquet")
    assert read_log(tmp_path / "log.parquet").bad == [(2, "no_time")]


def test_a_date_with_an_hour_is_not_taken_for_unix_seconds(tmp_path):
    path = write(tmp_path / "log.csv", as_csv([["u", "i", "2024031415", "like", "x"]]))
    with pytest.raises(InputError, match=r"input\.time_format.*strptime"):
        read_log(path)
    cure = {"interaction_time": "strptime(interaction_time::TEXT, '%Y%m%d%H')"}
    assert read_log(path, columns=cure).rows[0][2].isoformat() == "2024-03-14T15:00:00+00:00"


def test_broken_json_lines_are_bad_rows(tmp_path):
    lines = [OBJECT[20:], OBJECT, "", "[1]", OBJECT, "{}", OBJECT.replace('"x"', '"\\ud83d"'), OBJECT]
    log = read_log(write(tmp_path / "log.jsonl", "\n".join(lines)))
    assert (log.bad, len(log.rows)) == ([(1, "bad_json"), (4, "bad_json"), (6, "no_user")], 4)


@pytest.mark.parametrize(
    ("good", "bad", "share", "passes"),
    [(1, 10, 0.01, True), (1000, 11, 0.01, False), (1100, 11, 0.01, True), (20, 11, 0.5, True), (99, 1, 0, False)],
)
def test_the_share_of_bad_rows(tmp_path, good, bad, share, passes):
    path = write(tmp_path / "log.csv", as_csv([GOOD] * good + [BAD_TIME] * bad))
    if passes:
        assert read_log(path, max_bad_share=share).dropped == {"bad_time": bad}
    else:
        with pytest.raises(InputError, match=r"input\.max_bad_share.*bad_time.*bad-rows\.csv"):
            read_log(path, max_bad_share=share)


def test_a_mostly_bad_split_stops_early(tmp_path):
    with pytest.raises(InputError, match=r"Stopped early.*line 2 .*input\.time_format"):
        read_log(write(tmp_path / "log.csv", as_csv([BAD_TIME] * 6000)))


REFUSALS = {
    "empty": ("", "no usable row"),
    "only a header": (as_csv([]), "no usable row"),
    "only bad rows": (as_csv([BAD_TIME]), "no usable row.*1 bad_time"),
    "no user": (as_csv(header=["who", *HEADER[1:]]), r"no user_id column.*who, object_id.*input\.columns\.user_id"),
    "no text": (as_csv([GOOD[:4]], HEADER[:4]), "no object_text column.*--items"),
    "no user in JSON": (OBJECT.replace("user_id", "who"), "no user_id column.*who"),
    "two users": (as_csv([["v", *GOOD]], ["user_id", *HEADER]), 'two columns named "user_id"'),
    "unknown signal": (as_csv([GOOD, [*GOOD[:3], "poke", "x"]]), r'line 3: "poke".*input\.signals'),
    "cut array": (f"[{OBJECT},\n{OBJECT[:30]}", "line 2: the JSON is broken"),
    "unclosed array": (f"[{OBJECT},", "cut short"),
    "two arrays": (f'{{"likes": [{OBJECT}], "views": [{OBJECT}]}}', r"likes, views.*input\.lists"),
    "cut gzip": (gzip.compress(as_csv().encode())[:-20], "cannot be read"),
    "cut parquet": (b"PAR1" + b"\x15" * 50, "cannot be read"),
    "workbook": (b"PK\x03\x04rest", "Excel"),
    "binary": (b"\x89PNG\r\n\x1a\n\0\0\0\r", "is not CSV"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_the_file_and_the_fix(tmp_path, case):
    content, message = REFUSALS[case]
    with pytest.raises(InputError, match=f"export.*{message}"):
        read_log(write(tmp_path / "export", content))


@pytest.mark.parametrize(
    "content", [as_csv([["jane.doe", *GOOD[1:]]] * 2, None), as_csv([[*GOOD[:3], "ask jane.doe@example.com", "x"]])]
)
def test_messages_quote_no_id_or_text(tmp_path, content):
    with pytest.raises(InputError) as refusal:
        read_log(write(tmp_path / "log.csv", content))
    assert "jane" not in str(refusal.value)


def test_a_misspelt_mapping_suggests_the_header(tmp_path):
    with pytest.raises(InputError, match=r'"voter_di".*input\.columns\.user_id=voter_id'):
        read_log(write(tmp_path / "log.csv", as_csv(header=["voter_id", *HEADER[1:]])), columns={"user_id": "voter_di"})


def test_a_stray_table_in_a_folder_is_named(tmp_path):
    write(tmp_path / "log.csv", as_csv())
    write(tmp_path / "users.csv", "user_id,age\nu,30\n")
    with pytest.raises(InputError, match=r"users\.csv has no object_id"):
        read_log(tmp_path)


def test_an_unknown_platform_is_refused(tmp_path):
    with pytest.raises(InputError, match='"MySpace" is not a platform'):
        read_log(write(tmp_path / "log.csv", as_csv()), columns={"platform": "'MySpace'"})


def test_a_catalogue_without_texts_is_refused(tmp_path):
    with pytest.raises(InputError, match="no row with both an id and a text"):
        read_log(write(tmp_path / "log.csv", as_csv()), catalogue=write(tmp_path / "items.csv", "id,title\na1,\n"))


def test_an_endless_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "MAX_ROW", 2 << 20)
    with pytest.raises(InputError, match="row of over 2 MB"):
        read_log(write(tmp_path / "log.csv", as_csv() + "x" * (12 << 20)))
