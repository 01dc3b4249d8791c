"""What a study is run with."""

from dataclasses import dataclass, field
from pathlib import Path

from personaworlds.harness.settings import EvalSettings


@dataclass(frozen=True)
class StudySettings:
    out: Path
    """The results folder, where a model's replies are cached."""
    users: int | None = None
    """The size of a stable sample of users, or None for all."""
    harness: EvalSettings = field(default_factory=EvalSettings)
    """The model, the embedder and the memories' limits."""
    agent: str = "evidence"
    """For `twins`: the agent that answers."""
    memory: str | None = None
    """For `storage`: the memory behind the gates, `facts` if None. For `quality`: a user's own, as `module:Class`."""
