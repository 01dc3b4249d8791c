"""A stage of the build. Finished work leaves a done marker, and is not repeated when a build resumes."""

import io
import pickle
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Generic, NamedTuple, TypeVar

from personaworlds.pipeline.runtime.failures import as_failure, record_failure
from personaworlds.pipeline.runtime.job import Data, Job
from personaworlds.pipeline.runtime.spill import BucketRows, Spill
from personaworlds.pipeline.workdir.layout import SPILL
from personaworlds.storage.location import Location

PartStats = TypeVar("PartStats")

FINALIZED = "finalize"
# A part's marker holds what it sent to the shuffle. One that sent more than this gets none, and is run again.
MAX_MARKER_BYTES = 256 << 20


class PartResult(NamedTuple):
    part: int
    pickled_stats: bytes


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
    counters: Callable[[Job], Mapping[str, int]] | None = None
    """What the finished stage adds to Beam's counters."""
    used_up: tuple[Spill, ...] = ()
    """The spill that no later stage reads, which `with_clean_up` fills in."""

    def run_part(self, job: Job, part: int, resumable: bool = True) -> Iterator[BucketRows | PartResult]:
        """Yields the rows that the part has for the runner's shuffle, if the job uses it, and then its result."""
        marker = self.markers(job) / str(part)
        with self.reporting_failure(job):
            if self.is_done(job):  # A runner that has lost a machine repeats old steps, whose input is deleted.
                return
            if resumable and marker.is_file():
                output: IO[bytes] = io.BytesIO(marker.read_bytes())
            else:
                output = self._process(job, part, marker if resumable else None)
        with output:
            while isinstance(message := pickle.load(output), BucketRows):
                yield message
            yield message

    def run_finalize(self, job: Job, results: Sequence[PartResult]) -> None:
        with self.reporting_failure(job):
            if not self.is_done(job):
                if self.finalize:
                    self.finalize(self._limited(job), [pickle.loads(stats) for _, stats in sorted(results)])
                (self.markers(job) / FINALIZED).write_bytes(b"")
            for spill in self.used_up:
                SPILL.at(job.spill / spill.name).delete_with_folder()
            if job.shuffles:
                SPILL.at(self.markers(job)).delete()

    def run(self, job: Job) -> None:
        """The whole stage in this process, without Beam or a shuffle."""
        with self.reporting_failure(job):
            parts = range(self.n_parts(job))
        messages = [message for part in parts for message in self.run_part(job, part)]
        self.run_finalize(job, [message for message in messages if isinstance(message, PartResult)])

    def markers(self, job: Job) -> Location:
        return job.folder / "done" / self.name

    def is_done(self, job: Job) -> bool:
        return (self.markers(job) / FINALIZED).is_file()

    @contextmanager
    def reporting_failure(self, job: Job) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            failure = as_failure(error, f"the {self.name} stage", quote=not self.sees_raw_rows)
            record_failure(job.folder, failure, traceback.format_tb(error.__traceback__))
            raise failure from None

    def _process(self, job: Job, part: int, marker: Location | None) -> IO[bytes]:
        output = tempfile.SpooledTemporaryFile(MAX_MARKER_BYTES)  # noqa: SIM115
        sending = replace(job, send=lambda rows: pickle.dump(rows, output)) if job.shuffles else job
        pickle.dump(PartResult(part, pickle.dumps(self.process(self._limited(sending), part))), output)
        if marker and output.tell() <= MAX_MARKER_BYTES:
            output.seek(0)
            marker.write_bytes(output.read())
        output.seek(0)
        return output

    def _limited(self, job: Job) -> Job:
        return replace(job, readable=self.reads + self.writes, writable=self.writes)


def with_clean_up(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """The stages, each set to delete the spill that it is the last to use."""
    last_user = {data: stage.name for stage in stages for data in stage.reads + stage.writes if isinstance(data, Spill)}
    return tuple(
        replace(stage, used_up=tuple(spill for spill, name in last_user.items() if name == stage.name))
        for stage in stages
    )
