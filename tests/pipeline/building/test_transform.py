import json
import os
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import apache_beam as beam
import numpy as np
import polars as pl
import pytest
from apache_beam.metrics import MetricsFilter
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.utils.timestamp import Timestamp

from personaworlds import BuildWorlds, InputError, open_release
from personaworlds.pipeline.runtime import row_batches
from personaworlds.pipeline.runtime.row_batches import json_line
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.storage.location import Location
from tests import builds

OFFLINE = {"topics.embedder": "lexical"}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PERSONAWORLDS_KEY", builds.KEY)


def local_pipeline(*arguments):
    return beam.Pipeline(FnApiRunner(), PipelineOptions(list(arguments)))


@pytest.mark.slow
def test_rows_give_the_files_bytes_and_the_manifests_counts(simulated_log, simulated_out, tmp_path, monkeypatch):
    monkeypatch.setattr(row_batches, "BATCH_BYTES", 1 << 20)
    rows = pl.read_csv(simulated_log).sample(fraction=1, shuffle=True, seed=0).to_dicts()
    pipeline = local_pipeline()
    built = pipeline | beam.Create(rows) | BuildWorlds(tmp_path / "out", settings=OFFLINE | {"output.shards": 2})
    assert_that(built | beam.Map(lambda result: (result["published"], result["version"])), equal_to([(True, "1.0.0")]))
    result = pipeline.run()

    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(simulated_out / "1.0.0")
    manifest = open_release(simulated_out).manifest
    counts, found = manifest["counts"], result.metrics().query(MetricsFilter().with_namespace("personaworlds"))
    assert counts["dropped"]["duplicate"] > 0
    assert {counter.key.metric.name: counter.committed for counter in found["counters"]} == {
        "rows_in": counts["rows_in"],
        **{f"dropped_{reason}": count for reason, count in counts["dropped"].items()},
        "users": counts["users"],
        "claims": manifest["tables"]["claims"]["rows"],
    }
    assert os.listdir(tmp_path / "out.work") == ["last-run.json"]


@pytest.mark.parametrize("catalogue", ["collection", pytest.param("file", marks=pytest.mark.slow)])
def test_typed_rows_and_a_catalogue_with_every_step_run_twice(small_log, small_out, tmp_path, catalogue):
    log = pl.read_csv(small_log)
    items = log.select("object_id", "object_text").unique()
    items.write_csv(tmp_path / "items.csv")
    rows = [
        beam.Row(**row | {"interaction_time": Timestamp(row["interaction_time"])})
        for row in log.drop("object_text").to_dicts()
    ]
    with local_pipeline("--direct_runner_bundle_repeat=1") as pipeline:
        given = tmp_path / "items.csv" if catalogue == "file" else pipeline | "items" >> beam.Create(items.to_dicts())
        built = pipeline | beam.Create(rows) | BuildWorlds(tmp_path / "out", items=given, settings=OFFLINE)
        assert_that(built | beam.Map(lambda result: result["published"]), equal_to([True]))
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(small_out / "1.0.0")


def test_nothing_is_published_if_users_are_forgotten_while_the_job_runs(small_log, tmp_path):
    pipeline, rows = local_pipeline(), pl.read_csv(small_log)
    _ = pipeline | beam.Create(rows.to_dicts()) | BuildWorlds(tmp_path / "out", settings=OFFLINE | {"tasks.users": 0})
    Tombstones().plus(rows["user_id"].head(1)).save(Location.of(tmp_path / "out.work"))
    with pytest.raises(Exception, match="forgotten while this job ran"):
        pipeline.run()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "The PCollection of rows is empty"),
        (["a,b,c"], "not str"),
        ([{"user_id": "a", "picture": b"\xff"}], r"picture \(bytes\)"),
        ([{"who": "a", "object_id": "b"}], "has no user_id column"),
    ],
)
def test_rows_that_cannot_be_read_fail_the_job(tmp_path, rows, message):
    with pytest.raises(Exception, match=message), local_pipeline() as pipeline:
        _ = pipeline | beam.Create(rows) | BuildWorlds(tmp_path / "out", settings=OFFLINE)


def test_bad_arguments_are_refused_before_a_job_is_submitted(tmp_path):
    rows = local_pipeline() | beam.Create([{}])
    with pytest.raises(InputError, match="no setting"):
        _ = rows | "settings" >> BuildWorlds(tmp_path / "out", settings={"claims.frd": 0.1})
    rows.is_bounded = False
    with pytest.raises(InputError, match="unbounded"):
        _ = rows | "stream" >> BuildWorlds(tmp_path / "out")
    assert os.listdir(tmp_path) == []


class Item(NamedTuple):
    id: int
    tags: tuple


def test_a_row_keeps_the_values_that_beams_sources_give():
    row = beam.Row(
        item=Item(np.int64(2**60 + 1), ("a", "b")),
        at=Timestamp(1_700_000_000.5),
        seen=datetime(2026, 1, 2, tzinfo=UTC),
        rating=Decimal("4.5"),
        missing=float("nan"),
    )
    assert json.loads(json_line(row)) == {
        "item": {"id": 2**60 + 1, "tags": ["a", "b"]},
        "at": "2023-11-14T22:13:20.500000Z",
        "seen": "2026-01-02T00:00:00Z",
        "rating": "4.5",
        "missing": None,
    }
