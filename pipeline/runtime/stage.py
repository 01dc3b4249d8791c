"""A stage of the build. Finished work leaves a done marker, and is not repeated when a build resumes."""

import pickle
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from personaworlds.pipeline.runtime.failures import as_failure, record_failure
from personaworlds.pipeline.runtime.job import Data, Job
from personaworlds.storage.location import Location

PartStats = TypeVar("PartStats")


@dataclass(frozen=True)
class Stage(Generic[PartStats]):
    """`process` runs once per part, in parallel. `finalize` then runs once, with what each part returned."""

    name: str
    title: str
    n_parts: Callable[[Job], int]
    process: Callable[[Job, int], PartStats]
    finalize: Callable[[Job, list[PartStats]], None] | None
    reads: tuple[Data, ...]
    writes: tuple[Data, ...]
    """A stage may also read what it writes. Any other use of the job's data fails."""
    sees_raw_rows: bool = False
    """If so, a library's error message is not passed on, as it may quote a raw row."""

    def run_part(self, job: Job, part: int) -> None:
        self._once(job, str(part), lambda limited: self.process(limited, part))

    def run_finalize(self, job: Job) -> None:
        def finalize(limited: Job) -> None:
            markers = (self.markers(job) / str(part) for part in range(self.n_parts(limited)))
            if self.finalize:
                self.finalize(limited, [pickle.loads(marker.read_bytes()) for marker in markers])

        self._once(job, "finalize", finalize)

    def run(self, job: Job) -> None:
        """The whole stage in this process, without Beam."""
        for part in range(self.n_parts(job)):
            self.run_part(job, part)
        self.run_finalize(job)

    def markers(self, job: Job) -> Location:
        return job.folder / "done" / self.name

    def parts_done(self, job: Job) -> int:
        return sum(marker.name.isdecimal() for marker in self.markers(job).children())

    def is_done(self, job: Job) -> bool:
        return (self.markers(job) / "finalize").exists()

    def _once(self, job: Job, step: str, work: Callable[[Job], object]) -> None:
        marker = self.markers(job) / step
        limited = replace(job, readable=self.reads + self.writes, writable=self.writes)
        try:
            if not marker.exists():
                marker.write_bytes(pickle.dumps(work(limited)))
        except Exception as error:
            failure = as_failure(error, f"the {self.name} stage", quote=not self.sees_raw_rows)
            record_failure(job.folder, failure, traceback.format_tb(error.__traceback__))
            raise failure from None
