"""Every ordinary form of a file reads as its clean form."""

import bz2
import csv
import gzip
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from personaworlds.schemas.errors import InputError
from tests.logs import EXPECTED, HEADER, ROWS, as_csv, read_log, write

CLEAN = as_csv()
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
NUMBERED = [{**row, "interaction_time": int(row["interaction_time"])} for row in OBJECTS]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in NUMBERED)


def parquet(table):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return sink.getvalue().to_pybytes()


FORMS = {
    "csv": CLEAN,
    "tsv": as_csv(delimiter="\t"),
    "semicolons": as_csv(delimiter=";"),
    "bars": as_csv(delimiter="|"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "backslash quotes": as_csv(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "spaces after commas": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": 'sep=,\nMy "export, of users\n\n' + CLEAN,
    "blank rows": as_csv([[], ROWS[0], [""] * 5, ["  "], *ROWS[1:], []]),
    "trailing delimiters": as_csv([[*row, ""] for row in ROWS]),
    "joined files": as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "headers in any case and order": as_csv(
        [row[::-1] for row in ROWS], [name.upper().replace("_", " ") for name in HEADER[::-1]]
    ),
    "aliases": as_csv(header=["userId", "item_id", "timestamp", "event", "title"]),
    "extra columns": as_csv([["x", *row, "y"] for row in ROWS], ["", *HEADER, "description"]),
    "action words": CLEAN.replace("explicit_positive", "LIKE").replace("implicit_negative", " Skip"),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace(" film", "\u00a0film"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:90].encode()) + gzip.compress(CLEAN[90:].encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "bzip2": bz2.compress(CLEAN.encode()),
    "json lines": JSON_LINES,
    "json lines, gzip, utf-16": gzip.compress(JSON_LINES.encode("utf-16")),
    "json lines with long numbers": JSON_LINES.replace('"12345678901234567890123"', "12345678901234567890123"),
    "json lines, nested": "\n\n".join(
        json.dumps({"user": {"id": row["user_id"], "mail": "x"}, **{key: row[key] for key in HEADER[1:]}})
        for row in OBJECTS
    ),
    "json array": json.dumps(NUMBERED),
    "json array, indented": json.dumps(OBJECTS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
    "json array, a row a line": "[\n" + ",\n".join(map(json.dumps, OBJECTS)) + "\n]",
    "json wrapper": json.dumps({"count": 3, "events": OBJECTS, "next": {"page": None}}),
    "json objects, indented": "\n".join(json.dumps(row, indent=1) for row in OBJECTS),
    "parquet": parquet(pa.Table.from_pylist(NUMBERED)),
    "parquet with times": parquet(
        pa.Table.from_pylist(OBJECTS).set_column(
            2, "ts", pa.array([row[2] for row in EXPECTED], pa.timestamp("ns", "+05:30"))
        )
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_file(tmp_path, form):
    log = read_log(write(tmp_path / "log", FORMS[form]))
    assert (log.rows, log.dropped) == (EXPECTED, {})


def test_parquet_types_read_as_their_text(tmp_path):
    table = pa.table(
        {
            "user": pa.array([{"id": 7.0, "mail": "x"}]),
            "item": pa.array([b"\xff\x01"]),
            "date": pa.array([datetime(2024, 3, 2).date()]),
            "rating": pa.array([Decimal("4.50")]),
            "title": pa.array(["Cats"]).dictionary_encode(),
            "tags": pa.array([["#a", "#b"]]),
            "genres": pa.array([["Comedy", "Drama"]]),
        }
    )
    assert read_log(write(tmp_path / "log.parquet", parquet(table))).rows == [
        ("7", "ff01", datetime(2024, 3, 2, tzinfo=UTC), "explicit_positive", "Cats | #a #b | Comedy|Drama")
    ]


def test_decimal_commas_and_a_date_beside_a_clock(tmp_path):
    log = read_log(write(tmp_path / "log.csv", "user;item;date;time;rating;title\nu;i;14.03.2024;10:22;4,5;x\n"))
    assert log.rows == [("u", "i", datetime(2024, 3, 14, 10, 22, tzinfo=UTC), "explicit_positive", "x")]


def test_a_stray_quote_is_a_character(tmp_path):
    texts = ['"Heroes" by Bowie', '"never closed', 'a 5" nail', "plain"]
    lines = [",".join(HEADER), *(f"u,i,1710411721,like,{text}" for text in texts)]
    assert [row[-1] for row in read_log(write(tmp_path / "log.csv", "\n".join(lines))).rows] == texts


def test_quoting_can_be_turned_off(tmp_path):
    path = write(tmp_path / "log.csv", ",".join(HEADER) + '\nu,i,1710411721,like,"open\nu,i,1710411722,like,12"\n')
    with pytest.raises(InputError, match=r"line 2: .*input\.quoted"):
        read_log(path)
    assert [row[-1] for row in read_log(path, quoted=False).rows] == ['"open', '12"']


def test_a_file_without_a_header(tmp_path):
    path = write(tmp_path / "log.dat", as_csv(header=None, delimiter="^"))
    assert read_log(path, header=HEADER, delimiter="^").rows == EXPECTED


def test_only_named_columns_are_read(tmp_path):
    path = write(
        tmp_path / "log.csv", as_csv([[*ROWS[0], "Hi", "Threads", "x"]], [*HEADER, "user_text", "platform", "ip"])
    )
    assert read_log(path).frame.row(0)[5:] == ("Hi", None)
    assert read_log(path, columns={"platform": "platform"}).frame.row(0)[5:] == ("Hi", "threads")


def test_beside_a_catalogue_the_logs_text_is_not_the_items(tmp_path):
    log = read_log(
        write(tmp_path / "log.csv", as_csv(header=[*HEADER[:4], "text"])),
        catalogue=write(tmp_path / "items.csv", "id,genres,title\na1,A|B,One\na2,(no genres listed),Two\na3,,\n"),
    )
    assert log.frame["object_text"].to_list() == [None] * 3
    assert log.items == [("a1", "One | A|B"), ("a2", "Two")]


def test_the_plan_holds_nothing_from_a_row(tmp_path):
    plan = read_log(write(tmp_path / "log.csv", "Export for Jane\n" + CLEAN)).plan
    assert not [value for value in ("Jane", ROWS[2][1], "Amélie") if value in repr(plan)]
    assert str(tmp_path) not in json.dumps(plan.detected)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_carriage_return_in_an_unquoted_field_is_a_line_break(tmp_path, line_end):
    lines = ["item_id,title,tags", "a1,One\rTwo,[]", "a2,Three,#x\r#y", "a3,Four,#z\ra4,Five,#z", ""]
    log = read_log(write(tmp_path / "log.csv", CLEAN), catalogue=write(tmp_path / "items.csv", line_end.join(lines)))
    assert log.items == [("a1", "One\nTwo"), ("a2", "Three | #x\n#y"), ("a3", "Four | #z"), ("a4", "Five | #z")]


def test_double_colons_with_a_header(tmp_path):
    path = write(tmp_path / "log.dat", "user::item::time::event::title\nu::i::2024-03-14 10:22:01::like::A: b, c\n")
    assert read_log(path).rows[0][2:] == (datetime(2024, 3, 14, 10, 22, 1, tzinfo=UTC), "explicit_positive", "A: b, c")
