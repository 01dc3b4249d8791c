"""Ways to build and query a release in tests."""

import contextlib
import io
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from personaworlds.pipeline.cli.main import main
from personaworlds.pipeline.stages import stages_for
from personaworlds.pipeline.worker_limits import ALLOCATORS, THREADS

KEY = "a-key-that-is-only-for-tests"
PROGRAM = str(Path(sys.executable).parent / "personaworlds")
OFFLINE = ("--set", "topics.embedder=lexical")


@dataclass
class Result:
    status: int
    out: str
    err: str


def run(*arguments, key=KEY):
    """The command line in this process, with the stages run one after another and no Beam. Takes no start-up time."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch("personaworlds.pipeline.building.launcher.run_graph", run_stages),
        mock.patch("personaworlds.pipeline.building.launcher.run_in_process", run_stages),
        mock.patch.dict(os.environ, environment(key), clear=True),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        status = main([str(argument) for argument in arguments])
    return Result(status, out.getvalue(), err.getvalue())


def build(log, out, *arguments, key=KEY):
    """A build that must succeed, with no download."""
    result = run("build", log, "--out", out, *OFFLINE, *arguments, key=key)
    assert result.status == 0, result.err
    return result


def run_program(*arguments, key=KEY, **options):
    """The installed program in a process of its own, on Beam."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(key), timeout=600, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def environment(key=KEY):
    """Without pytest's limits, so that a program of its own also shows that threads change no byte."""
    ours = {"PERSONAWORLDS_KEY", *THREADS, *ALLOCATORS}
    variables = {name: value for name, value in os.environ.items() if name not in ours}
    return variables | ({"PERSONAWORLDS_KEY": key} if key is not None else {})


def parquet_bytes(version):
    return {str(file.relative_to(version)): file.read_bytes() for file in sorted(version.rglob("*.parquet"))}


def run_stages(job, _how):
    job = replace(job, shuffles=False)
    for stage in stages_for(job.settings):
        stage.run(job)
