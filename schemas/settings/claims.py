"""What it takes to make a claim."""

from pydantic import Field

from personaworlds.schemas.settings.section import Section


class ClaimsSettings(Section):
    """What it takes to make a claim."""

    min_support: int = Field(3, ge=2)
    """Distinct items that a claim must cite."""
    fdr: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate: among a release's interests, and among each user's habits and motives."""
