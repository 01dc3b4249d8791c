"""Progress by stage, on standard error, read from the receipts so that it works the same on every runner."""

import sys
import time

from personaworlds.console import say
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import STAGES

# In a log file, a long stage shows that it is alive this often.
QUIET_SECONDS = 30
ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.done = 0
        self.started = self.last_shown = time.monotonic()
        self.live = sys.stderr.isatty()
        while self._concluded():
            self._advance("kept from an earlier run")

    @property
    def finished(self) -> bool:
        return self.done == len(STAGES)

    def update(self) -> None:
        while self._concluded():
            self._advance(f"{time.monotonic() - self.started:.1f} s")
        if self.finished or not (self.live or time.monotonic() - self.last_shown > QUIET_SECONDS):
            return
        stage = STAGES[self.done]
        parts = sum(file.name.endswith(".json") for file in stage.receipts(self.job).children())
        line = self._line(f"{parts} of {stage.parts(self.job)} parts")
        say(ERASE_LINE + line, end="") if self.live else say(line)
        self.last_shown = time.monotonic()

    def close(self) -> None:
        if self.live:
            say(ERASE_LINE, end="")

    def _concluded(self) -> bool:
        return not self.finished and self.job.facts_file(STAGES[self.done].name).exists()

    def _advance(self, status: str) -> None:
        self.close()
        say(self._line(status))
        self.done += 1
        self.started = self.last_shown = time.monotonic()

    def _line(self, status: str) -> str:
        stage = STAGES[self.done]
        return f"[{self.done + 1}/{len(STAGES)}] {stage.name:<7} {stage.title:<40} {status}"
