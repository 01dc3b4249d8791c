"""The interface of an agent, and how one is set up for a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from personaworlds.harness.history import Row
from personaworlds.models.client import Model


class Agent(Protocol):
    """What the harness calls. One instance is made for each user; docs/evaluation.md lists the dicts' keys."""

    def observe(self, event: dict[str, Any]) -> None:
        """Receives each of the user's events once, in time order."""

    def answer(self, question: dict[str, Any]) -> Mapping[str, Any]:
        """Answers a question. By then, exactly the events before its `asked_at` have been observed."""


@dataclass(frozen=True)
class AgentSpec:
    name: str
    make: Callable[[], Agent]
    model: Model | None = None
    reads_history: bool = True
    profile: str | None = None
    """One of `PROFILES`: the claims that the agent gets in place of the history."""
    details: Row = field(default_factory=dict)
    """Anything else that affects its answers. A run is not resumed if these differ."""

    @property
    def identity(self) -> Row:
        return {"agent": self.name, "profile": self.profile, **self.details}
