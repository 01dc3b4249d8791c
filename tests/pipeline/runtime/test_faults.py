import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from personaworlds import open_release
from personaworlds.pipeline.stages import stages_for
from personaworlds.pipeline.workdir.folders import Folders
from tests import builds, needs

PATIENCE = 180
SECOND = (*builds.OFFLINE, "--set", "seed=1", "--set", "output.shards=2")


@pytest.fixture(scope="module")
def first_version(small_log, tmp_path_factory):
    out = tmp_path_factory.mktemp("first") / "out"
    builds.build(small_log, out)
    return out


@pytest.fixture(scope="module")
def second_bytes(small_log, tmp_path_factory):
    out = tmp_path_factory.mktemp("second") / "out"
    builds.build(small_log, out, *SECOND)
    return builds.parquet_bytes(out / "1.0.0")


def start(log, out, *arguments):
    command = [builds.PROGRAM, "build", log, "--out", out, *SECOND, "--runner", "direct", *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=builds.environment())


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def all_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@pytest.mark.slow
def test_a_killed_build_leaves_no_process_and_resumes(small_log, first_version, second_bytes, tmp_path):
    out = shutil.copytree(first_version, tmp_path / "out")
    launcher = start(small_log, out)
    (marker,) = wait_for(lambda: list(tmp_path.glob("out.work/runs/*/done/tidy/finalize")))
    family = launcher.children(recursive=True)
    launcher.kill()
    launcher.communicate()
    assert family and wait_for(lambda: all_gone(family))
    assert open_release(out).version == "1.0.0" and marker.exists()

    resumed = builds.run_program("build", small_log, "--out", out, *SECOND)
    assert resumed.status == 0 and resumed.err.count("kept from an earlier run") >= 2
    assert builds.parquet_bytes(out / "2.0.0") == second_bytes


KILL_BEFORE_RENAME = """
import os, signal, sys
from tests import builds

def dying(rename):
    def hook(source, target):
        if str(target).endswith(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        rename(source, target)
    return hook

os.replace, os.rename = dying(os.replace), dying(os.rename)
builds.run(*sys.argv[2:])
"""
MOMENTS = [
    "spill/texts/0-0.arrow",
    "done/tidy/1",
    "done/learn/finalize",
    "world/events/part-00001.parquet",
    ".partial/manifest.json",
    "out/2.0.0",
    "out/LATEST",
]


@pytest.mark.slow
def test_after_a_kill_at_any_moment_readers_see_a_whole_release(small_log, first_version, second_bytes, tmp_path):
    out = shutil.copytree(first_version, tmp_path / "out")
    for moment in MOMENTS:
        command = [sys.executable, "-c", KILL_BEFORE_RENAME, moment, "build", small_log, "--out", out, *SECOND]
        assert subprocess.run(command, cwd=needs.REPOSITORY).returncode == -signal.SIGKILL, moment
        assert open_release(out).version == "1.0.0"
        assert builds.parquet_bytes(out / "1.0.0") == builds.parquet_bytes(first_version / "1.0.0")
        assert not (out / "2.0.0").exists() or builds.run("validate", out / "2.0.0").status == 0
    builds.build(small_log, out, *SECOND)
    assert open_release(out).version == "2.0.0"
    assert builds.parquet_bytes(out / "2.0.0") == second_bytes
    assert sorted(os.listdir(out)) == ["1.0.0", "2.0.0", "LATEST"]


@pytest.mark.slow
def test_work_that_runs_twice_changes_nothing(small_log, second_bytes, tmp_path, monkeypatch):
    def twice_without_markers(job, _how):
        for stage in stages_for(job.settings):
            replace(stage, used_up=()).run(job)
            shutil.rmtree(stage.markers(job).path)
            stage.run(job)

    monkeypatch.setattr(builds, "run_stages", twice_without_markers)
    builds.build(small_log, tmp_path / "out", *SECOND)
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == second_bytes


def test_a_second_build_into_one_folder_is_refused(small_log, tmp_path):
    with Folders.of(str(tmp_path / "out"), str(tmp_path / "other")).locked():
        result = builds.run("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE)
    assert result.status == 2 and "another build" in result.err


@pytest.mark.slow
def test_ctrl_c_ends_every_process(small_log, tmp_path):
    launcher = start(small_log, tmp_path / "out")
    wait_for(lambda: list(tmp_path.glob("out.work/runs/*/done/ingest/finalize")))
    family = launcher.children(recursive=True)
    launcher.send_signal(signal.SIGINT)
    _, errors = launcher.communicate(timeout=PATIENCE)
    assert launcher.returncode == 130 and "Interrupted" in errors and "Traceback" not in errors
    assert family and wait_for(lambda: all_gone(family))


@pytest.mark.slow
def test_a_dead_worker_ends_the_build(small_log, tmp_path):
    launcher = start(small_log, tmp_path / "out", "--workers", "2", "--", "--direct_running_mode=multi_processing")
    wait_for(lambda: list(tmp_path.glob("out.work/runs/*/done/ingest/finalize")))
    family = launcher.children(recursive=True)
    next(process for process in family if "apache_beam.runners.worker.sdk_worker_main" in process.cmdline()).kill()
    _, errors = launcher.communicate(timeout=PATIENCE)
    assert launcher.returncode == 3 and "A worker or the runner stopped" in errors and "Traceback" not in errors
    assert wait_for(lambda: all_gone(family))


@pytest.mark.slow
def test_a_full_disk_ends_the_build(small_log, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = builds.run_program("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE, preexec_fn=no_room)
    assert result.status == 3 and "disk is full" in result.err and "Traceback" not in result.err
    assert not (tmp_path / "out").exists()
