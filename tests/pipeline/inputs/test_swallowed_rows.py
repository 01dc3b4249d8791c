"""Rows of the log never become another row's text."""

import json

import polars as pl
import pytest

from personaworlds.schemas.errors import InputError
from tests import builds
from tests.logs import HEADER, as_csv, read_log, write

TEXTS = ["Plain", '"Live at Leeds', "#Cats", "#Dogs", 'Vinyl, 7"', "#Jazz"]
TIMES = {"unix": "171041172{}", "iso": "2024-03-14T10:22:0{}Z", "sheet": "3/14/2024 10:2{}"}


def rows(texts=TEXTS, time="unix"):
    return [[f"member_{n}", f"p{n}", TIMES[time].format(n), "like", text] for n, text in enumerate(texts)]


def raw_dump(table, delimiter):
    return "".join(delimiter.join(row) + "\n" for row in table)


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize("delimiter", ["\t", ";", "|"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (4, 0, 1, 2, 3), (0, 4, 3, 2, 1)])
def test_two_stray_quotes_are_refused_with_their_line(tmp_path, time, delimiter, order):
    table = [[row[at] for at in order] for row in [HEADER, *rows(time=time)]]
    path = write(tmp_path / "log.txt", raw_dump(table, delimiter))
    with pytest.raises(InputError, match=r"line 3: .*input\.quoted"):
        read_log(path)
    assert [row[-1] for row in read_log(path, quoted=False).rows] == TEXTS


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_so_are_a_catalogues(tmp_path, delimiter):
    items = [["item_id", "title"], ["p1", '"Open'], ["p2", "Two"], ["p3", 'Shut 7"']]
    with pytest.raises(InputError, match=r"items\.csv, line 2: .*items\.quoted"):
        read_log(
            write(tmp_path / "log.csv", as_csv()), catalogue=write(tmp_path / "items.csv", raw_dump(items, delimiter))
        )


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("column", ["object_text", "user_text"])
@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_rows_that_an_earlier_tool_swallowed(tmp_path, form, column, delimiter):
    swallowed = "Live at Leeds\n" + raw_dump(rows(["#Cats", "#Dogs"]), delimiter)
    frame = pl.DataFrame(rows(["a", "b"]), HEADER, orient="row").with_columns(pl.Series(column, ["a", swallowed]))
    path = tmp_path / "log"
    {"csv": frame.write_csv, "jsonl": frame.write_ndjson, "parquet": frame.write_parquet}[form](path)
    with pytest.raises(InputError, match=r"line [23]: .*other rows") as refusal:
        read_log(path)
    assert "member_" not in str(refusal.value)


def test_json_rows_in_a_text(tmp_path):
    objects = [dict(zip(HEADER, row, strict=True)) for row in rows(["a", "b", "c"])]
    objects[0]["object_text"] = "a\n" + json.dumps(objects[1])
    with pytest.raises(InputError, match=r"line 1: .*other rows"):
        read_log(write(tmp_path / "log.jsonl", "\n".join(map(json.dumps, objects))))


def test_rows_in_a_catalogues_text(tmp_path):
    swallowed = "Live\n" + raw_dump(rows(["#Cats", "#Dogs"]), "\t")
    items = write(tmp_path / "items.jsonl", json.dumps({"item_id": "p0", "title": swallowed}))
    with pytest.raises(InputError, match=r"items\.jsonl, line 1: .*other rows"):
        read_log(write(tmp_path / "log.csv", as_csv(rows(["a", "b"]))), catalogue=items)


@pytest.mark.parametrize(
    "text",
    [
        "Eggs, flour, milk, salt, butter\nMix, rest, fry, flip, serve",
        "Tour dates\nLeeds,Arena,2024-03-14,sold out,£30\nYork,Barbican,2024-03-15,few left,£25",
        "Chapters\n0:00, intro, 1:30, verse, 2:45\n3:10, bridge, 4:00, end, 5:00",
        "My log says\nINFO|worker|2024-03-14 10:22:01|started|ok\nWARN|worker|2024-03-14 10:22:05|slow|retry",
    ],
)
def test_ordinary_texts_of_several_lines_are_kept(tmp_path, text):
    assert read_log(write(tmp_path / "log.csv", as_csv(rows(["a", text])))).rows[1][-1] == text


def test_a_build_stops_and_publishes_nothing(tmp_path):
    table = rows(["a", "b\n" + raw_dump(rows(["#Cats"]), "\t")])
    pl.DataFrame(table, HEADER, orient="row").write_parquet(tmp_path / "log.parquet")
    result = builds.run("build", tmp_path / "log.parquet", "--out", tmp_path / "out", *builds.OFFLINE)
    assert result.status == 2 and "other rows" in result.err
    assert not list((tmp_path / "out").rglob("*.parquet"))
