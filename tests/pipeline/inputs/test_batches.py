"""Batches are cut by bytes, and where they are cut changes nothing."""

import polars as pl
import pytest

from personaworlds.pipeline.inputs import plan_inputs, read_split, splits, text_file
from personaworlds.pipeline.stages import ingest
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.engagements import anonymize
from tests import builds
from tests.logs import HEADER


def long_texts(n_rows, repeats):
    rows = [[f"u{n % 3}", f"i{n}", str(1710411721 + n), "like", "#cats", "so good " * repeats] for n in range(n_rows)]
    return pl.DataFrame(rows, [*HEADER, "user_text"], orient="row")


@pytest.mark.parametrize("form", ["csv", "ndjson", "json", "parquet"])
def test_a_reader_holds_a_bounded_number_of_bytes(tmp_path, monkeypatch, form):
    monkeypatch.setattr(splits, "BLOCK_BYTES", 1 << 20)
    monkeypatch.setattr(text_file, "MAX_FIELD", 1 << 12)
    getattr(long_texts(10_000, 100), f"write_{form}")(tmp_path / "log")
    plan = plan_inputs([str(tmp_path / "log")], None, Settings())
    sizes = [
        batch.rows["user_text"].str.len_bytes().sum() for split in plan.splits for batch in read_split(split, plan)
    ]
    assert sum(sizes) == 10_000 * 799 and max(sizes) < 2 << 20


def test_texts_are_scrubbed_a_few_bytes_at_a_time_to_the_same_release(tmp_path, monkeypatch):
    long_texts(30, 25).write_csv(tmp_path / "log.csv")
    builds.build(tmp_path / "log.csv", tmp_path / "whole")
    sizes, scrub = [], anonymize.scrub_user_text
    monkeypatch.setattr(anonymize, "scrub_user_text", lambda texts, how: sizes.append(len(texts)) or scrub(texts, how))
    monkeypatch.setattr(ingest, "SCRUB_BYTES", 2000)
    builds.build(tmp_path / "log.csv", tmp_path / "cut")
    assert sizes == [10, 10, 10]
    assert builds.parquet_bytes(tmp_path / "cut" / "1.0.0") == builds.parquet_bytes(tmp_path / "whole" / "1.0.0")
