"""Progress by stage, read from the done markers so that it works the same on every runner."""

import time
from collections.abc import Sequence
from contextlib import suppress

from personaworlds.console import has_status_line, say, show_status
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.stage import FINALIZED, Stage

# In a log file, a long stage shows that it is alive this often.
QUIET_SECONDS = 30


class Progress:
    def __init__(self, job: Job, stages: Sequence[Stage]) -> None:
        self.job, self.stages = job, stages
        self.done = self.parts_done = 0
        self.started = self.last_shown = time.monotonic()
        while self._next_is_done():
            self._advance("kept from an earlier run")

    @property
    def finished(self) -> bool:
        return self.done == len(self.stages)

    def poll(self) -> None:
        """`update`, while the job runs. A store that does not answer the launcher is no reason to end that job."""
        with suppress(OSError):
            self.update()

    def update(self) -> None:
        while self._next_is_done():
            self._advance(f"{time.monotonic() - self.started:.1f} s")
        if self.finished or not (has_status_line() or time.monotonic() - self.last_shown > QUIET_SECONDS):
            return
        line = self._line(f"{self.parts_done} of {self.stages[self.done].n_parts(self.job)} parts")
        show_status(line) if has_status_line() else say(line)
        self.last_shown = time.monotonic()

    def close(self) -> None:
        show_status("")

    def _next_is_done(self) -> bool:
        if self.finished:
            return False
        markers = [marker.name for marker in self.stages[self.done].markers(self.job).files()]
        self.parts_done = sum(map(str.isdecimal, markers))
        return FINALIZED in markers

    def _advance(self, status: str) -> None:
        self.close()
        say(self._line(status))
        self.done += 1
        self.started = self.last_shown = time.monotonic()

    def _line(self, status: str) -> str:
        stage = self.stages[self.done]
        return f"[{self.done + 1}/{len(self.stages)}] {stage.name:<7} {stage.title:<40} {status}"
