"""Logs and releases that many tests share. Copy a release before changing it."""

import os

import pytest
from filelock import FileLock

from personaworlds.pipeline.worker_limits import limited_environment
from personaworlds.transforms.simulation import FeedSpec, simulate
from tests import builds

pytest.register_assert_rewrite("tests.audit_steps")


def pytest_configure():
    """pytest's worker processes share the cores as a build's do, and are a fifth quicker under the same limits."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        os.environ.update(limited_environment())


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, make)` gives a folder that `make` has filled, one time for all of pytest's processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                (base / name).mkdir(exist_ok=True)
                make(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def simulated_log(once):
    """30 simulated users of about 1,100 rows."""
    return once("simulated", lambda at: simulate(FeedSpec(users=30, seed=1)).rows.write_csv(at / "log.csv")) / "log.csv"


@pytest.fixture(scope="session")
def simulated_out(once, simulated_log):
    """The `--out` folder of that log, with version 1.0.0 in two shards and `out.work` beside it."""
    return once("built", lambda at: builds.build(simulated_log, at / "out", "--set", "output.shards=2")) / "out"


@pytest.fixture(scope="session")
def small_log(once):
    """6 simulated users of about 150 rows, for tests that build several times."""
    spec = FeedSpec(users=6, seed=2, rows_per_user=150)
    return once("small", lambda at: simulate(spec).rows.write_csv(at / "log.csv")) / "log.csv"


@pytest.fixture(scope="session")
def small_out(once, small_log):
    """The `--out` folder of that log, with version 1.0.0."""
    return once("small-default", lambda at: builds.build(small_log, at / "out")) / "out"
