"""The generated life."""

from pydantic import Field

from personaworlds.schemas.settings.section import Section


class LifeSettings(Section):
    """The generated life."""

    volume: float = Field(0.12, ge=0, le=10)
    """Generated events per observed event. A history counts as at least 120 events, so that a short one gets a
    whole small life. 0 generates no events."""
    min_days: int = Field(14, ge=2, le=3650)
    """Generated life runs on past a shorter history, until it is this many days long."""
    lean: float = Field(0.7, ge=0, le=1)
    """The share of a user's engagements that go to the feed where they follow the item's main topic. The rest
    go to the feed of their session."""
