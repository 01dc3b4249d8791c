"""Keeps a small build on one core."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import polars as pl
import psutil


@contextmanager
def on_one_core() -> Iterator[None]:
    """Pins this process to the core that it is on, if polars has one thread. Only Linux allows it.

    Python hands each query to polars' thread and waits. The system would wake an idle core for that, twice a query,
    which on a virtual machine takes longer than a tiny query does.
    """
    if sys.platform != "linux" or pl.thread_pool_size() > 1:
        yield
        return
    allowed = os.sched_getaffinity(0)
    _set_affinity({psutil.Process().cpu_num()})
    try:
        yield
    finally:
        _set_affinity(allowed)


def _set_affinity(cores: set[int]) -> None:
    for thread in psutil.Process().threads():
        with suppress(OSError):  # The thread has ended, or a sandbox forbids it.
            os.sched_setaffinity(thread.id, cores)
