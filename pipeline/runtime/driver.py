"""The process that runs the Beam graph. It leads a process group, so the launcher can end all of Beam at once."""

import os
import pickle
import shlex
import signal
import sys
import threading
from dataclasses import dataclass
from types import FrameType
from typing import Any

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.storage.location import Location

# Like the installed command, our child processes import nothing from the current folder.
PYTHON = (sys.executable, "-P")
# Begins a line of the driver's output that is meant for the user.
NOTICE = "personaworlds: "


@dataclass(frozen=True)
class RunOptions:
    stages: tuple[Stage, ...]
    folder: Location
    out: Location
    workers: int | None
    processes: bool = False
    runner: str | None = None
    """Beam's runner, or None to run on this machine."""
    beam_args: tuple[str, ...] = ()


def main() -> None:
    run: RunOptions = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_launcher, daemon=True).start()
    if run.runner is None:
        _run_here(run)
    else:
        _run_remotely(run, run.runner)
    # Beam's idle threads and servers would keep the interpreter for seconds more.
    os._exit(0)


def _die_with_launcher() -> None:
    """Kills this process group once the launcher is gone, which shows as the end of standard input."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def _add_graph(pipeline: Any, run: RunOptions) -> None:
    import apache_beam as beam

    from personaworlds.pipeline.runtime.graph import Run, run_stages

    run_stages(pipeline | "start" >> beam.Create([0]), run.stages, Run.of(run.folder), Job.load(run.folder).shuffles)


def _run_here(run: RunOptions) -> None:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import SubprocessSDKEnvironment

    environment = None
    if run.processes:
        # Beam's own `multi_processing` mode does not quote the interpreter's path.
        command = shlex.join(["exec", *PYTHON, "-m", "apache_beam.runners.worker.sdk_worker_main"])
        environment = SubprocessSDKEnvironment.from_command_string(command)
    threading.excepthook = _end_on_dead_worker
    mode = "in_memory" if run.processes or run.workers == 1 else "multi_threading"
    options = PipelineOptions([f"--direct_num_workers={run.workers}", f"--direct_running_mode={mode}", *run.beam_args])
    pipeline = beam.Pipeline(FnApiRunner(default_environment=environment), options)
    _add_graph(pipeline, run)
    pipeline.run()


def _end_on_dead_worker(error: threading.ExceptHookArgs) -> None:
    """Exits when a worker process has died, as Beam would wait for it for ever."""
    if error.thread and error.thread.name == "run_worker":
        print(error.exc_value, flush=True)
        os._exit(1)


def _run_remotely(run: RunOptions, runner: str) -> None:
    import apache_beam as beam

    from personaworlds.pipeline.remote import remote_options
    from personaworlds.pipeline.remote.dataflow import job_notice

    job = Job.load(run.folder)
    options = remote_options(runner, run.beam_args, run.workers, run.out, job.work, job.settings, (), job.plan.n_bytes)
    pipeline = beam.Pipeline(options=options)
    _add_graph(pipeline, run)
    result = pipeline.run()
    if notice := job_notice(result, options):
        print(f"\n{NOTICE}{notice}", flush=True)

    def cancel(_signal: int, _frame: FrameType | None) -> None:
        result.cancel()
        os._exit(1)

    signal.signal(signal.SIGTERM, cancel)
    result.wait_until_finish()
