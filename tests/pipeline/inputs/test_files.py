"""Folders, globs and partitions."""

import json
import os

import polars as pl
import pytest

from personaworlds.pipeline.inputs import plan_inputs
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location
from tests.logs import EXPECTED, HEADER, ROWS, as_csv, read_log, write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "a.csv", as_csv(ROWS[:1]))
    write(tmp_path / "b" / "c" / "d.csv", as_csv(ROWS[1:]))
    write(tmp_path / "b" / "empty.csv", "")
    write(tmp_path / "README.md", "About")
    return tmp_path


@pytest.mark.parametrize("names", [[""], ["**/*.csv"], ["?.csv", "b"], ["b/*/d.csv", "a.csv", "a.csv"]])
def test_each_file_is_read_once(folder, names):
    assert read_log(*(folder / name for name in names)).rows == EXPECTED


@pytest.mark.parametrize("name", ["", "**/*.csv", "*"])
def test_excluded_files_are_passed_over(folder, name):
    report = write(folder / "a" / "bad-rows.csv", "file,line,reason\nlog.csv,2,no_user\n")
    (folder / "README.md").unlink()
    plan = plan_inputs([str(folder / name)], None, Settings(), exclude=[Location.of(report)])
    assert [piece.file.location.name for piece in plan.splits[0]] == ["a.csv", "d.csv", "empty.csv"]
    with pytest.raises(InputError, match="only files that personaworlds wrote"):
        plan_inputs([str(folder / name)], None, Settings(), exclude=Location.of(folder).files())


def test_skipped_files_are_named(folder):
    assert "README.md" in read_log(folder).plan.notes[0]


def test_the_catalogue_may_lie_beside_the_log(folder):
    log = read_log(folder, catalogue=write(folder / "items.csv", "item_id,title\na1,One\n"))
    assert (log.rows, log.items) == (EXPECTED, [("a1", "One")])


def test_hive_partitions_with_columns_that_drift(tmp_path):
    write(tmp_path / "_SUCCESS", "")
    write(tmp_path / "_temporary" / "part-0.csv", "junk")
    write(tmp_path / "event=like" / ".part-0.crc", "junk")
    first = {"user_id": [7], "item_id": ["a"], "ts": [1710411721], "title": ["One"]}
    pl.DataFrame(first).write_parquet(tmp_path / "event=like" / "part-0.snappy.parquet")
    later = {"user_text": "Hm", "ts": "2024-03-14T10:22:01Z", "item_id": "b", "user_id": "007", "new": 1}
    write(tmp_path / "event=not%20interested" / "000000_0", json.dumps(later))
    assert read_log(tmp_path).frame.drop("ts", "platform").rows() == [
        ("7", "a", "explicit_positive", "One", None),
        ("007", "b", "explicit_negative", None, "Hm"),
    ]


def test_a_column_that_only_a_late_file_has(tmp_path):
    for index in range(30):
        note = index == 13
        write(tmp_path / f"{index:02}.csv", as_csv([ROWS[0] + ["Hi"] * note], HEADER + ["note"] * note))
    log = read_log(tmp_path, columns={"user_text": "note"})
    assert len(log.plan.splits) == 1
    assert log.frame["user_text"].drop_nulls().to_list() == ["Hi"]


@pytest.mark.parametrize(
    ("name", "message"), [("nope.csv", "does not exist"), ("*.json", "matches no file"), ("docs", "holds no CSV")]
)
def test_nothing_to_read(folder, name, message):
    write(folder / "docs" / "notes.md", "")
    with pytest.raises(InputError, match=message):
        read_log(folder / name)


def test_the_fingerprint_follows_the_files(folder):
    before = read_log(folder).plan.fingerprint
    assert read_log(folder).plan.fingerprint == before
    os.utime(folder / "a.csv", (1, 1))
    assert read_log(folder).plan.fingerprint != before
