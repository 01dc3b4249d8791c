"""How a release is laid out, checked and credited."""

from pydantic import Field

from personaworlds.schemas.settings.section import Section


class OutputSettings(Section):
    """How the release is laid out."""

    shards: int | None = Field(None, ge=1, le=4096)
    """Files per table. Unset, it is the power of two, up to 256, that keeps each under about 800,000 rows."""


class ChecksSettings(Section):
    """How the release is checked."""

    binding: bool = False
    """Fail the build when the cohort misses an expected distribution. Otherwise it warns."""


class SourceSettings(Section):
    """Where the log is from, for the dataset card. A recognized dataset fills these in."""

    name: str | None = None
    """The source's name."""
    license: str | None = None
    """Its licence: a Hugging Face identifier such as `cc-by-4.0`, or the terms in words."""
    credit: str | None = None
    """The attribution that its terms ask for."""
    url: str | None = None
    """Its home page."""
