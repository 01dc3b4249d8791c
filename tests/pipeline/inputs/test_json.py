"""Nested JSON, and objects with several lists."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from personaworlds.pipeline.inputs import sample, splits
from personaworlds.schemas.errors import InputError
from tests.logs import read_log, write


def event(n, **more):
    return {"user_id": "u", "item_id": f"i{n}", "ts": 1710411721 + n, "event": "like", "title": f"T{n}", **more}


NESTED = [
    {
        "who": {"id": f"u{n}", "age": 20 + n},
        "ts": 1710411721,
        "event": "view",
        "params": [{"key": "page", "value": {"text": f"Page {n}"}}, {"key": "other", "value": {"text": "x"}}],
        "basket": [{"sku": f"s{n}", "price": 2.5 * n}, {"sku": "last", "price": 1.0}],
    }
    for n in range(3)
]
WRITERS = {
    "jsonl": lambda path, rows: write(path, "\n".join(map(json.dumps, rows))),
    "json": lambda path, rows: write(path, json.dumps(rows, indent=1)),
    "parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
}
COLUMNS = {
    "user_id": "who.id",
    "object_id": "basket[1].sku",
    "object_text": "[p.value.text FOR p IN params IF p.key = 'page'][1]",
}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("n_rows", [1, 3])
def test_expressions_see_lists_and_objects(tmp_path, form, n_rows):
    WRITERS[form](tmp_path / "log", NESTED[:n_rows])
    log = read_log(tmp_path / "log", columns=COLUMNS, where="basket[1].price < 4 AND who.age >= 20")
    expected = [("u0", "s0", "Page 0"), ("u1", "s1", "Page 1")][:n_rows]
    assert log.frame.select("user_id", "object_id", "object_text").rows() == expected


def test_a_list_that_only_late_rows_have(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_BYTES", 300)
    monkeypatch.setattr(splits, "BLOCK_BYTES", 300)
    rows = [event(n) for n in range(20)] + [event(20, notes=[]), event(21, notes=[{"body": "Hi"}]), event(22)]
    log = read_log(write(tmp_path / "log.json", json.dumps(rows)), columns={"user_text": "notes[1].body"})
    assert log.frame["user_text"].to_list() == [None] * 21 + ["Hi", None]


def test_the_columns_that_are_offered_are_the_rows_own(tmp_path):
    WRITERS["jsonl"](tmp_path / "log", NESTED)
    with pytest.raises(InputError, match=r"Its columns are: who, ts, event, params, basket\."):
        read_log(tmp_path / "log")


EXPORT = {"account": {"name": "x"}, "likes": [event(0)], "none": [], "views": [event(1), event(2)], "total": 3}


@pytest.mark.parametrize("indent", [None, 2])
def test_several_lists_are_named_and_can_be_chosen(tmp_path, indent):
    path = write(tmp_path / "export.json", json.dumps(EXPORT, indent=indent))
    for wrong in [(), "clicks"]:
        with pytest.raises(InputError, match=r"likes, views\. .*input\.lists"):
            read_log(path, lists=wrong)
    assert read_log(path, lists="views").frame["object_id"].to_list() == ["i1", "i2"]
    both = read_log(path, lists=["likes", "views"], columns={"interaction_type": "rtrim(list_name, 's')"})
    assert both.frame["signal"].to_list() == ["explicit_positive", "implicit_positive", "implicit_positive"]


def test_pages_of_an_api(tmp_path):
    pages = [{"next": n, "data": [event(n), event(n + 1)]} for n in (0, 2)]
    for content in ["\n".join(map(json.dumps, pages)), json.dumps(pages)]:
        assert len(read_log(write(tmp_path / "pages.json", content), lists="data").rows) == 4


def test_lists_that_are_named_by_address_are_not_quoted(tmp_path):
    path = write(tmp_path / "export.json", json.dumps({"jane@example.com": [event(0)], "bo@example.com": [event(1)]}))
    with pytest.raises(InputError, match="none with a plain name"):
        read_log(path)


@pytest.mark.parametrize("size", [7, 64, 1000])
def test_a_wrapped_list_in_chunks(tmp_path, monkeypatch, size):
    monkeypatch.setattr(splits, "BLOCK_BYTES", size)
    rows = [event(n, title='"x": [{ \\ ]}') for n in range(4)]
    path = write(tmp_path / "log.json", json.dumps({"tags": ["a"], "data": {"rows": rows}, "more": False}, indent=1))
    assert [row[-1] for row in read_log(path).rows] == ['"x": [{ \\ ]}'] * 4


def test_numbers_keep_their_digits_and_nan_is_nothing(tmp_path):
    rows = [event(0, user_id=2**70 + 1, title=float("nan")), event(1, user_id=7.0, title=True)]
    for form in ("jsonl", "json"):
        WRITERS[form](tmp_path / "log", rows)
        assert [(row[0], row[-1]) for row in read_log(tmp_path / "log").rows] == [(str(2**70 + 1), None), ("7", "true")]


def test_a_float_too_long_for_an_id_is_a_bad_row(tmp_path):
    WRITERS["jsonl"](tmp_path / "log", [event(0), event(1, user_id=1.2345678901234568e18), event(2, user_id=1.5e25)])
    assert read_log(tmp_path / "log").dropped == {"rounded_id": 2}
