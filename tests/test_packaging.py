"""The package as pip installs it."""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from personaworlds import open_release
from personaworlds.pipeline.program import program_files
from tests import builds
from tests.needs import REPOSITORY

SOURCES = ("personaworlds", "pipeline", "schemas", "transforms")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the unpacked wheel. It is built without the checkout's links, which it must not need."""
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in SOURCES:
        shutil.copytree(REPOSITORY / name, source / name, ignore=shutil.ignore_patterns("__pycache__", *SOURCES))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = (source / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_holds_every_file_under_one_name(installed):
    files = {file.relative_to(installed).as_posix() for file in installed.rglob("*") if file.is_file()}
    assert {name for name in files if ".dist-info/" not in name} == {name for name, _ in program_files()}
    assert {name.partition("/")[0] for name, _ in program_files()} == {"personaworlds"}


@pytest.fixture
def python(installed, tmp_path):
    """Runs Python with the wheel on its path, after modules that are named like our folders."""
    for name in SOURCES[1:]:
        (tmp_path / f"{name}.py").write_text(f"raise SystemExit('the wrong {name} was imported')")
    environment = builds.environment() | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(installed)])}

    def run(*arguments):
        done = subprocess.run([sys.executable, "-B", *arguments], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    return run


def test_it_runs_as_a_module_beside_a_users_own_pipeline(python, installed):
    assert python("-c", "import personaworlds.pipeline as p; print(p.__file__)").startswith(str(installed))
    assert python("-m", "personaworlds", "--version") == f"personaworlds {version('personaworlds')}"


@pytest.mark.slow
def test_it_builds_beside_a_users_own_pipeline(python, small_log, tmp_path):
    python("-m", "personaworlds", "build", small_log, "--out", "out", *builds.OFFLINE)
    assert len(open_release(tmp_path / "out").polars("users")) == 6
