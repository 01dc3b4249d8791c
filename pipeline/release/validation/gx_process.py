"""Starts and calls the process that holds Great Expectations. It ends with this one, or after a minute's rest."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any, Literal

from personaworlds.pipeline.release.validation import gx_worker
from personaworlds.schemas.errors import Failure

ENVIRONMENT = {"GX_ANALYTICS_ENABLED": "false", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

_in_use = threading.Lock()


def preload() -> None:
    """Starts loading Great Expectations, and returns at once. Call it in the process that will check the release."""
    with _in_use:
        if _worker().poll() is not None:
            _stop()
            _worker()


def call(function: Literal["validate", "render"], **arguments: Any) -> dict[str, Any]:
    """What that function of `gx_worker.py` returns."""
    request = json.dumps([function, arguments]).encode() + b"\n"
    with _in_use:
        for _ in range(2):  # The first worker may have ended since it was last used.
            worker, reply = _worker(), b""
            assert worker.stdin and worker.stdout
            try:
                with suppress(BrokenPipeError):
                    worker.stdin.write(request)
                    worker.stdin.flush()
                output = b""
                while (line := worker.stdout.readline()) and not line.startswith(gx_worker.REPLY):
                    output = line
                reply = line.removeprefix(gx_worker.REPLY)
            finally:
                if not reply:  # Also after Ctrl-C, or its late reply would answer the next call.
                    _stop()
            if reply:
                return dict(json.loads(reply))
    cause = output.decode(errors="replace").strip() or "its process was ended"
    raise Failure(f"Great Expectations failed ({cause}). Check that it is installed whole, with `pip check`.")


@cache
def _worker() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", gx_worker.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | ENVIRONMENT,
        start_new_session=True,
    )


@atexit.register
def _stop() -> None:
    if _worker.cache_info().currsize:
        with suppress(BrokenPipeError), _worker() as worker:
            worker.kill()
        _worker.cache_clear()
