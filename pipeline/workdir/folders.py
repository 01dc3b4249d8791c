"""The public output folder and the private work folder, and the lock that keeps a second writer out of them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from personaworlds.reader.release import MANIFEST
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable

BAD_ROWS_FILE, RUNNER_LOG_FILE = "bad-rows.csv", "runner.log"
REVIEW_FILE = "review.csv"
LAST_RUN_FILE, BASELINE_FILE, TOMBSTONES_FILE = "last-run.json", "staged.json", "tombstones.json"


@dataclass(frozen=True)
class Folders:
    out: Location
    work: Location

    @classmethod
    def of(cls, out: str | os.PathLike[str], work: str | os.PathLike[str] | None) -> "Folders":
        public = Location.of(out)
        if work is None and not public.is_local:
            raise InputError(f"{public} is remote, so name a private folder for spill and caches with --work.")
        folders = cls(public, Location.of(work) if work else public.parent / f"{public.name}.work")
        if is_inside(folders.work, public) or is_inside(public, folders.work):
            raise InputError("--work is private and --out is published, so neither may be inside the other.")
        if (public / MANIFEST).exists():
            raise InputError(
                f"{public} has a {MANIFEST}, so it is taken for one version, which never changes. Name the folder "
                "above it, or another."
            )
        return folders

    @property
    def runs(self) -> Location:
        """The folder of unfinished runs, each with its spill and its draft release under its fingerprint."""
        return self.work / "runs"

    @property
    def staged(self) -> Location:
        return self.work / "staged"

    @property
    def replies(self) -> Location:
        return self.work / "cache/replies"

    def require_writable(self, *, out: bool = True) -> None:
        if out:
            require_writable(self.out)
        require_writable(self.work, "--work")
        if self.runs.is_local:  # It may be a link to another disk.
            require_writable(self.runs, "--work")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks both folders until the block ends or the process dies. Object stores have no locks."""
        with ExitStack() as stack:
            for folder, mode in ((self.out, 0o777), (self.work, 0o700)):
                if folder.is_local:
                    stack.enter_context(_lock(folder.path, mode))
            yield


def is_inside(inner: Location, outer: Location) -> bool:
    return f"{inner.resolved}/".startswith(f"{str(outer.resolved).rstrip('/')}/")


@contextmanager
def _lock(path: str, mode: int) -> Iterator[None]:
    made = not os.path.exists(path)
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be made a folder ({error.strerror}). Name another place.") from None
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            made = False
            raise InputError(f"{path} is locked: another build is writing to it. Wait for that one to end.") from None
        yield
    finally:
        if made:
            with suppress(OSError):  # It only goes if it is still empty.
                os.rmdir(path)
        os.close(descriptor)
