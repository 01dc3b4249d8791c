"""Limits on the threads and allocators of a worker. Libraries read them as they load, so this imports none."""

import ctypes
import os
import sys

# Runners start a worker process for each core.
THREADS = {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# One shard's frames are freed and made again for the next, so the allocators keep the pages a while. Each arena keeps
# as much as it ever needed at once, so there is one for polars, and one that NumPy and Arrow share.
ALLOCATORS = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_ARENA_MAX": "1",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:60000,muzzy_decay_ms:0,narenas:1,oversize_threshold:0",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
# The same settings by their numbers in glibc's malloc.h.
MALLOPT = {"MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_ARENA_MAX": -8}


def has_limits() -> bool:
    return (THREADS | ALLOCATORS).keys() <= os.environ.keys()


def limited_environment() -> dict[str, str]:
    """A thread count that is already set stays. The allocators' are replaced, as importing polars sets one."""
    return THREADS | dict(os.environ) | ALLOCATORS


def limit_this_process() -> None:
    """For a worker that has loaded NumPy and Arrow, but not polars. It is too late for Arrow's pool."""
    if has_limits():
        return
    from threadpoolctl import threadpool_limits

    if "OPENBLAS_NUM_THREADS" not in os.environ:
        threadpool_limits(1, "blas")
    os.environ.update(limited_environment())
    if sys.platform == "linux":
        for name, number in MALLOPT.items():
            ctypes.CDLL(None).mallopt(number, int(ALLOCATORS[name]))
