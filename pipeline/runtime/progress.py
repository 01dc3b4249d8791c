"""Progress by stage, on standard error, read from the done markers so that it works the same on every runner."""

import sys
import time
from collections.abc import Sequence

from personaworlds.console import say
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.stage import Stage

# In a log file, a long stage shows that it is alive this often.
QUIET_SECONDS = 30
ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, job: Job, stages: Sequence[Stage]) -> None:
        self.job, self.stages = job, stages
        self.done = 0
        self.started = self.last_shown = time.monotonic()
        self.live = sys.stderr.isatty()
        while self._next_is_done():
            self._advance("kept from an earlier run")

    @property
    def finished(self) -> bool:
        return self.done == len(self.stages)

    def update(self) -> None:
        while self._next_is_done():
            self._advance(f"{time.monotonic() - self.started:.1f} s")
        if self.finished or not (self.live or time.monotonic() - self.last_shown > QUIET_SECONDS):
            return
        stage = self.stages[self.done]
        line = self._line(f"{stage.parts_done(self.job)} of {stage.n_parts(self.job)} parts")
        say(ERASE_LINE + line, end="") if self.live else say(line)
        self.last_shown = time.monotonic()

    def close(self) -> None:
        if self.live:
            say(ERASE_LINE, end="")

    def _next_is_done(self) -> bool:
        return not self.finished and self.stages[self.done].is_done(self.job)

    def _advance(self, status: str) -> None:
        self.close()
        say(self._line(status))
        self.done += 1
        self.started = self.last_shown = time.monotonic()

    def _line(self, status: str) -> str:
        stage = self.stages[self.done]
        return f"[{self.done + 1}/{len(self.stages)}] {stage.name:<7} {stage.title:<40} {status}"
