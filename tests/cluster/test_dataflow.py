"""The job as far as it can be followed without Google Cloud."""

import json
import subprocess
import sys
from glob import glob
from pathlib import Path

import pytest

from personaworlds.pipeline.stages import STAGES
from tests import builds
from tests.needs import REPOSITORY


@pytest.fixture(scope="module", params=["installed", "checkout"])
def translated(request, tmp_path_factory):
    """What would be submitted, and the folder of files that would be staged."""
    staged = tmp_path_factory.mktemp("staged")
    environment = builds.environment() | ({"PYTHONPATH": str(REPOSITORY)} if request.param == "checkout" else {})
    command = [sys.executable, "-P", Path(__file__).with_name("translate.py")]
    done = subprocess.run(command, cwd=staged, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    job = json.loads(done.stdout)
    assert Path(job["source"]).is_relative_to(sys.prefix) == (request.param == "installed")
    return job, staged


def test_every_stage_is_in_a_batch_job(translated):
    job, _ = translated
    assert {f"{stage.name}/process" for stage in STAGES} <= set(job["steps"])
    assert job["request"]["type"] == "JOB_TYPE_BATCH"
    assert job["options"]["temp_location"].startswith("gs://bucket/work/dataflow/")
    assert (job["options"]["num_workers"], job["options"]["autoscaling_algorithm"]) == (8, "NONE")
    assert "personaworlds.pipeline.worker_plugin" in job["options"]["beam_plugins"]
    assert not job["options"].get("save_main_session")


def test_the_key_is_not_submitted(translated):
    job, staged = translated
    assert builds.KEY not in json.dumps(job)
    assert builds.KEY.encode().hex() not in job["graph"]
    assert not any(builds.KEY.encode() in file.read_bytes() for file in staged.iterdir())


def test_the_staged_wheel_installs_the_running_code(translated, tmp_path):
    job, staged = translated
    (wheel,) = staged.glob("*.whl")
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", tmp_path, wheel], check=True)
    assert sources(tmp_path) == sources(Path(job["source"]).parents[3])
    assert any(name.suffix == ".sql" for name in sources(tmp_path))


def sources(root):
    files = [Path(file) for file in glob(f"{root}/personaworlds/**/*.*", recursive=True) if not file.endswith(".pyc")]
    return {file.relative_to(root): file.read_bytes() for file in files}
