"""How a worker's failure reaches the person who ran the build: through a file, as runners wrap or lose exceptions."""

import errno
import json
from contextlib import suppress

from personaworlds.reader.files import ReleaseError
from personaworlds.schemas.errors import CheckFailure, Failure, InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import FolderError

RESUME = "Finished work is kept: run the same command again to resume."
DISK_FULL = f"The disk is full. Free some space for --work and --out. {RESUME}"
DISK_FULL_SIGNS = ("No space left on device", "Disk quota exceeded", "File too large")


def as_failure(error: Exception, place: str, quote: bool = True) -> Failure:
    if isinstance(error, Failure):
        return error
    if getattr(error, "errno", None) == errno.ENOSPC or any(sign in str(error) for sign in DISK_FULL_SIGNS):
        return Failure(DISK_FULL)
    if isinstance(error, FolderError | ReleaseError):
        return InputError(error)
    if isinstance(error, MemoryError):
        return Failure(f"Memory ran out in {place}. Use fewer --workers or more output.shards. {RESUME}")
    cause = f"{type(error).__name__}: {error}" if quote or isinstance(error, OSError) else type(error).__name__
    return Failure(f"The run failed in {place} ({cause}).")


def failure_file(folder: Location) -> Location:
    return folder / "failure.json"


def record_failure(folder: Location, failure: Failure, stack: list[str]) -> None:
    record = {"exit_status": failure.exit_status, "message": str(failure), "stack": "".join(stack).splitlines()}
    with suppress(OSError):  # On a full disk, the launcher finds the cause in the runner's output.
        failure_file(folder).write_bytes(json.dumps(record, indent=1).encode())


def recorded_failure(folder: Location) -> Failure | None:
    file = failure_file(folder)
    if not file.exists():
        return None
    record = json.loads(file.read_bytes())
    for kind in (InputError, CheckFailure):
        if record["exit_status"] == kind.exit_status:
            return kind(record["message"])
    return Failure(f"{record['message']}\nThe stack is in {file}.")
