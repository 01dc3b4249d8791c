"""Seeded properties: where a file is cut changes nothing, and no content ends in a traceback."""

import csv
import json
import random
from contextlib import suppress
from itertools import accumulate

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from personaworlds.pipeline.inputs import parquet, splits, text_file
from personaworlds.schemas.errors import InputError
from tests.logs import HEADER, as_csv, read_log, write

SEEDED = settings(
    max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
TRICKY = ['"', '""', ",", "\n", '\n"', '",', "a", " ", "é", "\nu,i,1710411721,like,x\n"]


@pytest.fixture
def tiny_splits(monkeypatch):
    """A few kilobytes then span several splits and blocks."""
    for module, name, size in [
        (text_file, "MAX_FIELD", 200),
        (parquet, "STEP_ROWS", 4),
        (splits, "SMALL_FILE", 0),
        (splits, "SPLIT_BYTES", 1000),
        (splits, "BLOCK_BYTES", 400),
        (splits, "SPLIT_ROWS", 25),
    ]:
        monkeypatch.setattr(module, name, size)


def tricky_rows(seed, count=70):
    """Every tenth row has no time."""
    rng = random.Random(seed)
    texts = ["".join(rng.choices(TRICKY, k=rng.randrange(6))) for _ in range(count)]
    return [[f"u{n}", "i", "1710411721" if n % 10 else "", "like", words] for n, words in enumerate(texts)]


def kept(rows):
    return [(row[0], row[4].strip() or None) for row in rows if row[2]]


@pytest.mark.parametrize("seed", range(6))
def test_csv_in_splits_gives_every_row_once_with_its_true_line(tmp_path, tiny_splits, seed):
    rows, order = tricky_rows(seed), [1, -1][seed % 2]
    content = as_csv(
        [row[::order] for row in rows], HEADER[::order], quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed > 2]
    )
    log = read_log(write(tmp_path / "log.csv", content.replace("\n", ["\n", "\r\n", "\r"][seed % 3])))
    lines = accumulate((1 + row[4].count("\n") for row in rows), initial=2)
    assert (len(log.plan.splits) > 2) == (seed % 3 != 2)
    assert log.frame.select("user_id", "object_text").rows() == kept(rows)
    assert log.bad == [(line, "no_time") for line, row in zip(lines, rows, strict=False) if not row[2]]


def test_a_file_with_no_provable_cut_is_read_whole_in_blocks(tmp_path, tiny_splits):
    rows = [[f"u{n}", "i", "1710411721", "like", "\nwords\n"] for n in range(100)]
    content = as_csv(rows)
    assert text_file.row_start(content, 1000, ",") == 0
    assert read_log(write(tmp_path / "log.csv", content)).frame.select("user_id", "object_text").rows() == kept(rows)


@pytest.mark.parametrize(
    ("form", "first_line", "is_split"), [("jsonl", 1, True), ("parquet", 1, True), ("json", 2, False)]
)
def test_other_formats_in_pieces(tmp_path, tiny_splits, form, first_line, is_split):
    rows, path = tricky_rows(9), tmp_path / "log"
    objects = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in rows]
    if form == "parquet":
        pl.DataFrame(rows, HEADER, orient="row").write_parquet(path, row_group_size=10)
    else:
        write(path, "\n".join(objects) if form == "jsonl" else "[\n" + ",\n".join(objects) + "]")
    log = read_log(path)
    assert (len(log.plan.splits) > 2) == is_split
    assert log.frame.select("user_id", "object_text").rows() == kept(rows)
    assert log.bad == [(first_line + n, "no_time") for n in range(0, 70, 10)]


@SEEDED
@given(st.lists(st.text(max_size=12), min_size=1, max_size=4))
def test_any_text_reads_the_same_from_csv_and_json(tmp_path, texts):
    rows = [["u", "i", "1710411721", "like", words] for words in texts]
    from_csv = read_log(write(tmp_path / "log.csv", as_csv(rows, lineterminator="\r\n")))
    from_json = read_log(
        write(tmp_path / "log.json", json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]))
    )
    assert len(from_csv.rows) == len(rows)
    assert from_csv.rows == from_json.rows


STARTS = [b"", as_csv().encode(), b'{"user_id":', b'[{"a":', b"\xff\xfe", b"\x1f\x8b", b"PAR1"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "x"]), inner),
    max_leaves=3,
)
FILES = st.one_of(
    st.builds(bytes.__add__, st.sampled_from(STARTS), st.binary() | st.text().map(str.encode)),
    st.lists(st.lists(st.text(max_size=8), min_size=4, max_size=6), max_size=3).map(as_csv),
    st.lists(st.fixed_dictionaries(dict.fromkeys(HEADER, JSON)).map(json.dumps), max_size=3).map("\n".join),
)


@settings(SEEDED, max_examples=80)
@given(FILES)
def test_any_file_gives_whole_rows_or_a_clear_error(tmp_path, content):
    with suppress(InputError):
        frame = read_log(write(tmp_path / "log", content)).frame
        assert frame.select("user_id", "object_id", "ts", "signal").null_count().row(0) == (0, 0, 0, 0)
