"""Zip archives, workbooks, and a file's name as a column."""

import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter

from personaworlds.schemas.errors import InputError
from tests import builds
from tests.logs import EXPECTED, HEADER, ROWS, as_csv, read_log, write


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(sheets, hidden=()):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def as_json(rows):
    return json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows])


def as_parquet(rows):
    content = io.BytesIO()
    pl.DataFrame(rows, HEADER, orient="row").write_parquet(content)
    return content.getvalue()


MEMBERS = {
    "log.csv": as_csv().encode("utf-16"),
    "log.csv.gz": gzip.compress(as_csv().encode()),
    "log.json": as_json(ROWS),
    "log.parquet": as_parquet(ROWS),
    "log.xlsx": workbook({"Log": [HEADER, *ROWS]}),
}


@pytest.mark.parametrize("name", MEMBERS)
def test_any_format_in_an_archive(tmp_path, name):
    members = {f"export/{name}": MEMBERS[name], f"__MACOSX/export/._{name}": b"\0\5", "export/README.txt": "About"}
    assert read_log(write(tmp_path / "export.zip", zipped(members))).rows == EXPECTED


@pytest.fixture
def export(tmp_path):
    members = {
        "My Data/History/plays_2023.json": as_json(ROWS[:1]),
        "My Data/History/plays_2024.json": as_json(ROWS[1:]),
        "My Data/Account/payments.csv": "card,amount\n1,2\n",
        "My Data/items.csv": "item_id,title\na1,One\n",
    }
    return write(tmp_path / "export.zip", zipped(members))


@pytest.mark.parametrize("members", ["plays_*.json", "history", "**/History/*", ["*2023.json", "*2024.json", "no.csv"]])
def test_members_are_chosen_alike_in_an_archive_and_in_its_unpacked_folder(export, tmp_path, members):
    zipfile.ZipFile(export).extractall(tmp_path / "unpacked")
    assert read_log(export, members=members).rows == read_log(tmp_path / "unpacked", members=members).rows == EXPECTED


def test_a_path_may_lead_into_an_archive(export):
    log = read_log(export / "My Data/History/*.json", catalogue=export / "items.csv")
    assert (len(log.rows), log.items) == (3, [("a1", "One")])


def test_an_export_in_several_archives(tmp_path):
    write(tmp_path / "part-001.zip", zipped({"photos/list.json": "[]"}))
    write(tmp_path / "part-002.zip", zipped({"history/plays.json": as_json(ROWS)}))
    assert read_log(tmp_path, members="plays.json").rows == EXPECTED


def test_a_wrong_choice_lists_the_members(export):
    with pytest.raises(InputError, match=r"input\.members.*payments\.csv, plays_2023\.json"):
        read_log(export, members="views.json")
    with pytest.raises(InputError, match=r"payments\.csv has no user_id.*input\.members"):
        read_log(export)


def test_an_archive_beside_its_contents_is_not_read_again(tmp_path):
    write(tmp_path / "log.zip", zipped({"log.csv": as_csv()}))
    write(tmp_path / "log.csv", as_csv())
    assert read_log(tmp_path).rows == EXPECTED


def locked():
    content = bytearray(zipped({"log.csv": as_csv()}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"log.csv": as_csv()})[:-30], "cut short"),
        (zipped({"log.csv": as_csv()}).replace(b"log.csv", b"log.csvXX", 1), "cannot be read"),
        (locked(), "password"),
        (zipped({"inner.zip": zipped({"log.csv": as_csv()})}), "inside another"),
        (zipped({"a.png": "x", "b.png": "x"}), "holds no CSV"),
        (zipped({"xl/workbook.xml": "<"}), "cannot be read"),
    ],
    ids=["cut", "damaged", "locked", "nested", "no data", "broken workbook"],
)
def test_an_archive_that_cannot_be_read(tmp_path, content, message):
    with pytest.raises(InputError, match=f"export.*{message}"):
        read_log(write(tmp_path / "export.zip", content))


def test_a_sheets_cells_keep_their_meaning_and_their_row_numbers(tmp_path):
    rows = [
        ["Export of March"],
        [],
        ["User ID", "Item ID", "Date", "Rating", "Title"],
        [7, 123456789012345, datetime(2024, 3, 2, 10, 22), 4.5, 'Two\nlines, "quoted"'],
        ["007", "a", date(2024, 2, 3), 1, 1984],
        [1234567890123456789, "a", date(2024, 2, 3), 5, "x"],
    ]
    log = read_log(write(tmp_path / "log.xlsx", workbook({"Sheet1": rows})))
    assert log.rows == [
        ("7", "123456789012345", datetime(2024, 3, 2, 10, 22, tzinfo=UTC), "explicit_positive", 'Two\nlines, "quoted"'),
        ("007", "a", datetime(2024, 2, 3, tzinfo=UTC), "explicit_negative", "1984"),
    ]
    assert log.bad == [(6, "rounded_id")]


def test_the_sheet_with_known_headers_is_read(tmp_path):
    sheets = {"Notes": [["Made on Monday"]], "Log": [HEADER, *ROWS], "Empty": [], "Old": [HEADER, ROWS[0]]}
    assert read_log(write(tmp_path / "log.xlsx", workbook(sheets, hidden=["Old"]))).rows == EXPECTED


def test_several_sheets_must_be_chosen(tmp_path):
    sheets = {"2023": [HEADER, ROWS[0]], "2024": [HEADER, *ROWS[1:]], "Items": [["item_id", "title"], ["a1", "One"]]}
    path = write(tmp_path / "log.xlsx", workbook(sheets))
    with pytest.raises(InputError, match=r"2023, 2024, Items\. .*input\.sheets"):
        read_log(path)
    settings = {"input": {"sheets": [2023, 2024], "columns": {"user_id": "sheet_name"}}, "items": {"sheets": "Items"}}
    log = read_log(path, catalogue=path, settings=settings)
    assert (log.frame["user_id"].to_list(), log.items) == (["2023", "2024", "2024"], [("a1", "One")])


HISTORY = "title,date\nOne,2024-01-02\nTwo,2024-01-03\n"
VIEWS = {"object_id": "title", "interaction_type": "implicit_positive"}


@pytest.mark.parametrize(
    ("column", "users"),
    [("file_name", {"ann.b", "bo"}), ("folder_name", {"x", "y"}), ("upper(file_name)", {"ANN.B", "BO"})],
)
def test_a_files_name_can_be_the_user(tmp_path, column, users):
    members = {"x/ann.b.csv": HISTORY, "y/bo.csv.gz": gzip.compress(HISTORY.encode())}
    for name, content in members.items():
        write(tmp_path / "logs" / name, content)
    for source in (tmp_path / "logs", write(tmp_path / "logs.zip", zipped(members))):
        assert set(read_log(source, columns=VIEWS | {"user_id": column}).frame["user_id"]) == users


@pytest.mark.parametrize("user", ["'me'", "file_name"])
def test_a_log_without_a_user_column_builds_and_keeps_its_name_private(tmp_path, user):
    columns = [f"--set=input.columns.{name}={value}" for name, value in (VIEWS | {"user_id": user}).items()]
    path = write(tmp_path / "logs.zip", zipped({"zelda_quill.csv": HISTORY}))
    builds.build(path, tmp_path / "out", *columns, "--set=input.members=zelda_quill.csv")
    (events,) = (
        pl.read_parquet(file).filter(origin="observed") for file in (tmp_path / "out").rglob("events/*.parquet")
    )
    assert (events["user_id"].n_unique(), len(events)) == (1, 2)
    assert not [file for file in (tmp_path / "out").rglob("*.*") if file.is_file() and b"zelda" in file.read_bytes()]
