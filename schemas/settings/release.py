"""How a release is laid out, checked and credited."""

from typing import Any, Literal

from pydantic import Field

from personaworlds.schemas.settings.section import Section


class OutputSettings(Section):
    """How the release is laid out."""

    shards: int | None = Field(None, ge=1, le=4096)
    """Files per table. Unset, it is the power of two that keeps each under about 800,000 rows."""


class ChecksSettings(Section):
    """How the release is checked."""

    binding: bool = False
    """Fail the build when the cohort misses an expected distribution. Otherwise it warns."""


def _omitted_if_unset(pattern: str | None = None) -> Any:
    """A field that earlier manifests lack. As a null it would count as a change of credit, and make a new version."""
    return Field(None, pattern=pattern, exclude_if=lambda value: value is None)


class SourceSettings(Section):
    """Where the log is from and who releases it, for the dataset card. A recognized dataset fills in its own."""

    name: str | None = None
    """The source's name."""
    license: str | None = None
    """Its licence: a Hugging Face identifier such as `cc-by-4.0`, or the terms in words."""
    credit: str | None = None
    """The attribution that its terms ask for."""
    url: str | None = None
    """Its home page."""
    terms: str | None = _omitted_if_unset()
    """Any terms that apply beside the licence, in words."""
    redistribution: Literal["allowed", "forbidden"] | None = _omitted_if_unset()
    """Whether data derived from it may be shared. Unset, it is forbidden under licences that are known to forbid it."""
    release_url: str | None = _omitted_if_unset(pattern=r"^https?://\w\S*$")
    """The web page of this release, which Croissant requires."""
    release_author: str | None = _omitted_if_unset()
    """The person who made this release. Croissant requires one, or an organization."""
    release_organization: str | None = _omitted_if_unset()
    """The organization that made this release."""
