"""Gates without a model differ only in their cues. A regression, fitted on other users, weighs them."""

from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row
from personaworlds.studies.storage.gates.gists import Gist, Gists
from personaworlds.studies.storage.gates.logistic import Floats, Logistic


class Cues(Protocol):
    def see(self, gist: Gist) -> Floats:
        """What speaks for storing one user's next chat, and against. It is remembered for the later ones."""


@dataclass(frozen=True)
class Weighing:
    gists: Gists
    cues: Cues
    scales: Logistic
    threshold: float
    """In log odds."""

    def admits(self, chat: Row) -> bool:
        return bool(self.scales.log_odds(self.cues.see(self.gists.of(chat))) >= self.threshold)
