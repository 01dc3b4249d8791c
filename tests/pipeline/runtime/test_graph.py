import apache_beam as beam
import polars as pl
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from polars.testing import assert_frame_equal

from personaworlds import open_release
from personaworlds.models.embedder import prepare_embedder
from personaworlds.pipeline.config import load_settings
from personaworlds.pipeline.inputs import plan_inputs, read_split
from personaworlds.pipeline.runtime.graph import Run, run_stages
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.spill import Spill
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import Location
from personaworlds.transforms.in_memory import whole_log_as_shard
from personaworlds.transforms.world.tables import conform, world_tables
from tests import builds

TWO_SHARDS = (*builds.OFFLINE, "--set", "output.shards=2")


def test_the_plain_functions_and_the_beam_graph_agree(simulated_log, simulated_out, tmp_path):
    (tmp_path / "polars.py").write_text("raise SystemExit('a module was imported from the current folder')")
    twice = ("--", "--direct_runner_bundle_repeat=1")
    result = builds.run_program(
        "build", simulated_log, "--out", "out", *TWO_SHARDS, "--workers", 1, *twice, cwd=tmp_path
    )
    assert result.status == 0, result.err
    assert "apache_beam" not in result.err and "Traceback" not in result.err
    release = open_release(tmp_path / "out")
    assert all(len(pl.read_parquet(file)) for file in (tmp_path / "out/1.0.0/truth/claims").iterdir())
    assert release.manifest["shards"] == 2

    settings = load_settings(None, ["topics.embedder=lexical"])
    plan = plan_inputs([str(simulated_log)], None, settings)
    rows = pl.concat(batch.rows for split in plan.splits for batch in read_split(split, plan))
    embedder = prepare_embedder(settings.topics, pytest.fail)
    shard, _ = whole_log_as_shard(rows, builds.KEY.encode(), embedder, settings)
    for name, direct in world_tables(shard, shard.items, settings).items():
        assert_frame_equal(conform(release.polars(name), TABLES[name]), direct, check_exact=True)
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(simulated_out / "1.0.0")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["multi_threading", "multi_processing"])
def test_shuffled_split_files_on_two_workers_give_the_same_bytes(simulated_log, simulated_out, tmp_path, mode):
    rows = pl.read_csv(simulated_log).sample(fraction=1, shuffle=True, seed=len(mode))
    rows[:1000].write_parquet(tmp_path / "a.parquet")
    rows[1000:20000].write_ndjson(tmp_path / "b.jsonl")
    rows[19000:].write_csv(tmp_path / "c.csv")
    arguments = ("--out", "out", *TWO_SHARDS, "--workers", 2, "--", f"--direct_running_mode={mode}")
    result = builds.run_program("build", "a.parquet", "b.jsonl", "c.csv", *arguments, cwd=tmp_path)
    assert result.status == 0, result.err
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(simulated_out / "1.0.0")


NUMBERS = Spill("numbers", "", key="n")


def n_parts(job):
    return job.settings.output.shards


def deal(job, part):
    job.write(NUMBERS, part, pl.DataFrame({"n": range(100 * part, 100 * (part + 1))}), n_parts(job))


def collect(job, part):
    assert sorted(job.gather(NUMBERS, part, n_parts(job))["n"]) == list(range(part, 100 * n_parts(job), n_parts(job)))


@pytest.mark.parametrize(("shuffles", "opened"), [(True, 16), (False, 16 * 16)])
def test_through_the_runners_shuffle_each_reader_opens_one_file(tmp_path, monkeypatch, shuffles, opened):
    files, open_file = [], Location.open
    monkeypatch.setattr(Location, "open", lambda file: files.append(file.name) or open_file(file))
    job = Job(Location.of(tmp_path), None, Settings(output={"shards": 16}), *[None] * 5, shuffles=shuffles)
    job.save()
    stages = [
        Stage("deal", "", n_parts, deal, None, (), (NUMBERS,)),
        Stage("collect", "", n_parts, collect, None, (NUMBERS,), ()),
    ]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        run_stages(pipeline | beam.Create([0]), stages, Run.of(job.folder), shuffles)
    assert sum(name.endswith(".arrow") for name in files) == opened
