import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import polars as pl
import psutil
import pytest

from personaworlds.pipeline.remote.flink import WORKER
from personaworlds.pipeline.remote.job_server import job_server_jar
from personaworlds.storage.location import Location
from tests import builds, crowds
from tests.cluster import servers
from tests.cluster.releases import SHARDS, differences, upload
from tests.needs import REPOSITORY

FLINK = ("--runner", "flink", "--workers", "2")


@contextmanager
def launched(*arguments, key=builds.KEY, cwd=None, **variables):
    command = [builds.PROGRAM, *map(str, arguments)]
    environment = builds.environment(key) | variables
    with subprocess.Popen(command, cwd=cwd, env=environment, stderr=subprocess.PIPE, text=True) as launcher:
        try:
            yield launcher
        finally:
            launcher.kill()


def below(process):
    return psutil.Process(process.pid).children(recursive=True)


def python_workers(*processes):
    with suppress(psutil.NoSuchProcess):
        return [child for process in processes for child in below(process) if WORKER in " ".join(child.cmdline())]
    return []


def survivors(processes):
    _, alive = psutil.wait_procs(processes, timeout=10)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_workers_get_the_installed_package(tmp_path):
    """Without this, the tests below would prove nothing about it."""
    python = Path(builds.PROGRAM).with_name(WORKER).read_text().splitlines()[0].removeprefix("#!")
    command = [python, "-c", "from personaworlds import pipeline; print(pipeline.__file__)"]
    source = Path(subprocess.check_output(command, cwd=tmp_path, text=True).strip())
    assert source.is_relative_to(sys.prefix)
    assert source.resolve().parent != REPOSITORY / "pipeline"


def test_same_bytes_as_the_local_runner(log, local_parquet, tmp_path):
    (tmp_path / "pipeline.py").write_text("raise SystemExit('the current folder shadowed the package')")
    with launched("build", log, "--out", "out", *SHARDS, *FLINK, cwd=tmp_path) as launcher:
        servers.wait_for(lambda: len(python_workers(launcher)) == 2, launcher)
        family = below(launcher)
        _, messages = launcher.communicate()
    assert launcher.returncode == 0, messages
    assert differences(tmp_path / "out/1.0.0", local_parquet) == []
    assert survivors(family) == []


def test_an_anonymous_build_gives_the_local_runners_bytes(tmp_path):
    crowds.evening_viewers().write_parquet(tmp_path / "log.parquet")
    settings = (*crowds.ANONYMOUS, *SHARDS)
    builds.build(tmp_path / "log.parquet", tmp_path / "local", *settings)
    arguments = ("build", tmp_path / "log.parquet", "--out", tmp_path / "out", *builds.OFFLINE, *settings, *FLINK)
    result = builds.run_program(*arguments)
    assert result.status == 0, result.err
    assert differences(tmp_path / "out/1.0.0", builds.parquet_bytes(tmp_path / "local/1.0.0")) == []


def test_ctrl_c_leaves_nothing_behind(log, tmp_path):
    (tmp_path / "temporary").mkdir()
    with launched("build", log, "--out", tmp_path / "out", *FLINK, TMPDIR=str(tmp_path / "temporary")) as launcher:
        servers.wait_for(lambda: python_workers(launcher), launcher)
        family = below(launcher)
        launcher.send_signal(signal.SIGINT)
        _, messages = launcher.communicate()
    assert launcher.returncode == 130, messages
    assert survivors(family) == []
    assert not (tmp_path / "out/LATEST").exists()
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_workers_failure_is_one_message(log, tmp_path):
    """With a large workstation's slots, for which Flink's default network memory would not let a worker start."""
    worker = {"command": str(Path(builds.PROGRAM).with_name(WORKER)), "env": {"PERSONAWORLDS_KEY": builds.KEY[::-1]}}
    options = ("--parallelism=12", "--sdk_worker_parallelism=1", f"--environment_config={json.dumps(worker)}")
    refused = builds.run_program("build", log, "--out", tmp_path / "out", *FLINK, "--", *options)
    assert refused.status == 2
    assert "does not have the key" in refused.err
    assert "java." not in refused.err


@pytest.fixture(scope="module")
def cluster(s3_endpoint, tmp_path_factory):
    """Its task managers have no key of their own, so their workers must read privacy.key_uri."""
    variables = builds.environment(key=None) | {"AWS_ENDPOINT_URL": s3_endpoint}
    with ExitStack() as stack:
        with mock.patch.dict(os.environ, variables, clear=True):
            started = stack.enter_context(servers.flink_cluster(tmp_path_factory.mktemp("flink"), task_managers=2))
        yield started


def newest_job(address):
    job = max(servers.fetch(f"{address}/jobs/overview")["jobs"], key=lambda job: job["start-time"])
    return f"{address}/jobs/{job['jid']}"


def test_a_cluster_on_s3_outlives_dead_workers(cluster, s3, log, local_parquet):
    address, task_managers = cluster
    with launched(*upload(log, s3), *FLINK, "--", f"--flink_master={address}", key=None) as launcher:
        runs = Location.of(s3("work/runs"))
        servers.wait_for(lambda: any("/done/items/" in file.path for file in runs.files()), launcher)
        for worker in servers.wait_for(lambda: python_workers(*task_managers), launcher):
            worker.kill()
        _, messages = launcher.communicate()
    assert launcher.returncode == 0, messages
    assert servers.fetch(f"{newest_job(address)}/exceptions")["exceptionHistory"]["entries"], "no worker was missed"
    assert differences(s3("out/1.0.0"), local_parquet) == []


def test_the_transform_publishes_after_its_launcher_is_gone(cluster, s3, log, local_parquet, tmp_path, monkeypatch):
    address, task_managers = cluster
    upload(log, s3)
    pl.read_csv(log).write_parquet(tmp_path / "log.parquet", row_group_size=5000)
    worker = json.dumps({"command": str(Path(builds.PROGRAM).with_name(WORKER))})
    command = [
        *(sys.executable, Path(__file__).with_name("own_pipeline.py"), tmp_path / "log.parquet"),
        *(s3("out"), s3("work"), s3("secrets/key"), "--runner=FlinkRunner", f"--flink_master={address}"),
        *("--flink_version=2.0", f"--flink_job_server_jar={job_server_jar()}", "--parallelism=2"),
        *("--environment_type=PROCESS", f"--environment_config={worker}", "--environment_cache_millis=60000"),
        "--experiments=disable_logging_submission_environment",
    ]
    monkeypatch.delenv("PERSONAWORLDS_KEY", raising=False)
    with servers.running(command, tmp_path / "launcher.log") as launcher:
        servers.wait_for(lambda: servers.fetch(f"{address}/overview")["jobs-running"], launcher)
    assert not Location.of(s3("out/LATEST")).exists()
    servers.wait_for(lambda: not servers.fetch(f"{address}/overview")["jobs-running"], task_managers[0])
    job = newest_job(address)
    assert servers.fetch(job)["state"] == "FINISHED", servers.fetch(f"{job}/exceptions")
    assert differences(s3("out/1.0.0"), local_parquet) == []
    assert Location.of(s3("out/LATEST")).exists() and Location.of(s3("work/runs")).files() == []


def test_ctrl_c_cancels_the_clusters_job(cluster, s3, log):
    address, task_managers = cluster
    with launched(*upload(log, s3), *FLINK, "--", f"--flink_master={address}", key=None) as launcher:
        servers.wait_for(lambda: servers.fetch(f"{address}/overview")["jobs-running"], launcher)
        launcher.send_signal(signal.SIGINT)
        _, messages = launcher.communicate()
    assert launcher.returncode == 130, messages
    servers.wait_for(lambda: not servers.fetch(f"{address}/overview")["jobs-running"], task_managers[0])
    assert servers.fetch(newest_job(address))["state"] == "CANCELED"
