"""A file has one encoding, and a row that is not in it is a bad row."""

import gzip
import json

import pytest

from personaworlds.schemas.errors import InputError
from tests import builds
from tests.logs import HEADER, as_csv, read_log, write

ROWS = [["josé", f"i{n}", str(1710411721 + n), "like", f"text {n}"] for n in range(4)]
OBJECTS = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in ROWS]
FORMS = {"csv": as_csv(ROWS), "jsonl": "\n" + "\n".join(OBJECTS), "json": "[\n" + ",\n".join(OBJECTS) + "]"}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("row", "damage"), [(0, b"\xff"), (1, b"\xe9"), (3, "😀".encode()[:3])])
def test_a_bad_byte_spoils_only_its_row(tmp_path, form, row, damage):
    log = read_log(write(tmp_path / "log", FORMS[form].encode().replace(b"text %d" % row, b"text" + damage)))
    assert log.frame["user_id"].to_list() == ["josé"] * 3
    assert log.bad == [(row + 2, "bad_encoding")]


def test_too_many_such_rows_name_the_setting(tmp_path):
    path = write(tmp_path / "log.csv", as_csv(ROWS).encode() + as_csv(ROWS * 3, None).encode("cp1252"))
    with pytest.raises(InputError, match=r"12 bad_encoding.*input\.encoding"):
        read_log(path)


def test_the_report_of_bad_rows_names_the_setting(tmp_path):
    path = write(tmp_path / "log.csv", as_csv(ROWS).encode().replace(b"text 2", b"\xff"))
    builds.build(path, tmp_path / "out", "--work", tmp_path / "work")
    (_, row) = (tmp_path / "work" / "bad-rows.csv").read_text().splitlines()
    assert ",4,bad_encoding," in row and "input.encoding" in row


def test_a_named_encoding_is_as_strict(tmp_path):
    path = write(tmp_path / "log.csv", as_csv(ROWS).encode("cp1252").replace(b"text 1", b"\x81"))
    assert read_log(path, encoding="cp1252").bad == [(3, "bad_encoding")]


def test_a_replacement_character_is_text(tmp_path):
    assert read_log(write(tmp_path / "log.csv", as_csv([[*ROWS[0][:4], "a\ufffdb"]]))).rows[0][-1] == "a\ufffdb"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le", "utf-16-be"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    plain = [["ann", "i", "1710411721", "like", "x" * 2000]] * 600
    log = read_log(write(tmp_path / "log.csv.gz", gzip.compress(as_csv(plain + ROWS).encode(encoding))))
    assert (set(log.frame["user_id"]), log.dropped) == ({"ann", "josé"}, {})
    assert any("Windows-1252" in note for note in log.plan.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("text", ["£5 off", "It’s “new”", "Größe", "ação e emoção", "Crème brûlée", "¿Qué?", "25°C"])
def test_western_text_needs_no_setting(tmp_path, text):
    path = write(tmp_path / "log.csv", as_csv([["u", "i", "1710411721", "like", text]]).encode("cp1252"))
    assert read_log(path).rows[0][-1] == text


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "Новости дня"), ("cp932", "こんにちは世界"), ("cp1253", "Καλημέρα κόσμε")]
)
def test_another_script_needs_its_encoding_named(tmp_path, encoding, text):
    path = write(tmp_path / "log.csv", as_csv([["u", "i", "1710411721", "like", text]]).encode(encoding))
    with pytest.raises(InputError, match=r"input\.encoding"):
        read_log(path)
    assert read_log(path, encoding=encoding).rows[0][-1] == text


def test_numbers_around_an_accent_do_not_sway_the_choice(tmp_path):
    rows = [["1234", "98765", "1710411721", "4.5", text] for text in [""] * 9 + ["Déjà vu"]]
    path = write(tmp_path / "log.csv", as_csv(rows, [*HEADER[:3], "rating", "title"]).encode("cp1252"))
    assert read_log(path).rows[-1][-1] == "Déjà vu"
