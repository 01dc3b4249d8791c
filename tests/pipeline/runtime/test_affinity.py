import json
import os
import subprocess
import sys

import pytest

from tests import builds

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets a process choose its cores.")

# Prints the state of the process as the stages start, and again after the build.
PROGRAM = """
import contextlib, json, os, sys
import personaworlds
from personaworlds.pipeline.cli.main import main

def state():
    cores = set()
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(ProcessLookupError):
            cores |= os.sched_getaffinity(int(thread))
    threads, limit = sys.modules["polars"].thread_pool_size(), os.environ.get("POLARS_MAX_THREADS")
    return dict(cores=len(cores), threads=threads, limit=limit, pandas="pandas" in sys.modules)

def at_call(frame, *_):
    if frame.f_code.co_name == "run_in_process":
        sys.settrace(None)
        states.append(state())

states, (log, out) = [], sys.argv[1:]
sys.settrace(at_call)
%s
print(json.dumps([*states, state()]))
"""


def states(build, log, out, **variables):
    command = [sys.executable, "-c", PROGRAM % build, log, out]
    done = subprocess.run(command, env=builds.environment() | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_command_builds_a_small_log_on_one_core_and_leaves_no_limit_for_workers(small_log, tmp_path):
    during, after = states("assert main(['build', log, '--out', out]) == 0", small_log, tmp_path / "out")
    assert during == {"cores": 1, "threads": 1, "limit": None, "pandas": False}
    assert after == during | {"cores": len(os.sched_getaffinity(0))}


@pytest.mark.slow
def test_the_function_leaves_the_callers_cores_alone(small_log, tmp_path):
    during, _ = states("personaworlds.build(log, out)", small_log, tmp_path / "out", POLARS_MAX_THREADS="1")
    assert during["cores"] == len(os.sched_getaffinity(0))
