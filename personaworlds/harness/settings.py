"""What `eval --set` can change."""

from pydantic import Field

from personaworlds.schemas.settings.section import Section
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.settings.writer import ModelSettings

# Hashtags and JSON take more tokens than prose, which has about four characters to one.
CHARACTERS_PER_TOKEN = 3


class EvalSettings(Section):
    model: ModelSettings = ModelSettings()
    """The model behind a built-in agent."""
    judge: ModelSettings = ModelSettings()
    """The model that judges free responses."""
    context_tokens: int = Field(32_000, ge=100)
    """About how much of the history one prompt may hold."""
    retrieved: int = Field(30, ge=1)
    """How many entries `rag`, `mem0` and `learned` retrieve for a question."""
    notes: int = Field(30, ge=1)
    """How many notes the profile of `text-memory` may hold."""
    memory_entries: int | None = Field(None, ge=1)
    """How many entries a memory may keep. The oldest are evicted."""
    embedder: str = TopicsSettings().embedder
    """What `mem0` and `learned` embed with, as in `topics.embedder`."""
    policy: str | None = None
    """The file of the policy that keeps the memory `learned`."""

    @property
    def context_characters(self) -> int:
        return self.context_tokens * CHARACTERS_PER_TOKEN
