"""Starts the driver, reports progress, and leaves no process behind however the run ends."""

import os
import pickle
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

import psutil
from threadpoolctl import threadpool_limits

from personaworlds.console import say
from personaworlds.pipeline.runtime.derived_data import keep_on_disk
from personaworlds.pipeline.runtime.driver import NOTICE, PYTHON, RunOptions
from personaworlds.pipeline.runtime.failures import DISK_FULL, DISK_FULL_SIGNS, RESUME, failure_file, recorded_failure
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.progress import Progress
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.pipeline.workdir.folders import RUNNER_LOG_FILE
from personaworlds.pipeline.workdir.layout import RUNNER_LOG_HEADING, WORK
from personaworlds.pipeline.worker_limits import ALLOCATORS
from personaworlds.schemas.errors import Failure

POLL_SECONDS, REMOTE_POLL_SECONDS = 0.05, 2.0
# Time for a cluster to accept that its job is cancelled.
CANCEL_SECONDS = 20
LOG_LINES = 2_000
MEMORY_PER_WORKER = 2 * 2**30


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers() -> int:
    return max(1, min(cores(), psutil.virtual_memory().total // MEMORY_PER_WORKER))


def run_graph(job: Job, run: RunOptions) -> None:
    failure_file(job.folder).delete()
    # Runners leave temporary files when they are ended, so they get a folder that goes with them.
    with tempfile.TemporaryDirectory(prefix="personaworlds-", ignore_cleanup_errors=True) as scratch:
        _supervise(job, run, _environment(run, scratch))


def run_in_process(job: Job, stages: Sequence[Stage]) -> None:
    """The same stages without Beam, for a log that is built in less time than a runner takes to start."""
    failure_file(job.folder).delete()
    keep_on_disk()
    progress = Progress(job, stages)
    # Stages limit the BLAS threads, which the caller gets back afterwards.
    with closing(progress), threadpool_limits(1):
        for stage in stages[progress.done :]:
            progress.update()
            try:
                stage.run(job)
            except Failure as failure:
                raise recorded_failure(job.folder) or failure from None
        progress.update()


def _supervise(job: Job, run: RunOptions, environment: dict[str, str]) -> None:
    progress, output = Progress(job, run.stages), deque[bytes](maxlen=LOG_LINES)
    driver = subprocess.Popen(
        [*PYTHON, "-c", "from personaworlds.pipeline.runtime.driver import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        start_new_session=True,
    )
    assert driver.stdin and driver.stdout
    listener = threading.Thread(target=_listen, args=(driver.stdout, output), daemon=True)
    try:
        listener.start()
        pickle.dump(run, driver.stdin)
        driver.stdin.flush()
        while driver.poll() is None and not (run.runner is None and progress.finished):
            if run.runner is None and _has_failed(job):  # A cluster may still succeed on a retry.
                break
            progress.poll()
            with suppress(subprocess.TimeoutExpired):
                driver.wait(POLL_SECONDS if job.folder.is_local else REMOTE_POLL_SECONDS)
    finally:
        _end(driver, run)
        progress.close()
    listener.join(timeout=1)
    progress.update()
    if not progress.finished:
        raise recorded_failure(job.folder) or _runner_failure(job, b"".join(output.copy()))


def _listen(lines: Iterable[bytes], output: deque[bytes]) -> None:
    for line in lines:
        output.append(line)
        if line.startswith(NOTICE.encode()):
            say(line.decode().removeprefix(NOTICE).strip())


def _has_failed(job: Job) -> bool:
    with suppress(OSError):
        return failure_file(job.folder).is_file()
    return False


def _environment(run: RunOptions, scratch: str) -> dict[str, str]:
    threads = max(1, cores() // (run.workers or 1)) if run.processes or run.runner else cores()
    defaults = {"POLARS_MAX_THREADS": str(threads), "OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    # Importing polars has put its own allocator settings into our environment, so ours must come after that.
    return defaults | dict(os.environ) | ALLOCATORS | {"TMPDIR": scratch}


def _end(driver: "subprocess.Popen[bytes]", run: RunOptions) -> None:
    if run.runner is not None and driver.poll() is None:
        driver.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            driver.wait(CANCEL_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(driver.pid, signal.SIGKILL)
    driver.wait()


def _runner_failure(job: Job, output: bytes) -> Failure:
    if any(sign.encode() in output for sign in DISK_FULL_SIGNS):
        return Failure(DISK_FULL)
    is_free = WORK.at(job.work).has_room([RUNNER_LOG_FILE])
    log = (job.work if is_free else job.folder) / RUNNER_LOG_FILE
    log.write_bytes(RUNNER_LOG_HEADING + output)
    return Failure(
        f"A worker or the runner stopped before the build was done; its output is in {log}. "
        f"If memory ran out, use fewer --workers. {RESUME}"
    )
