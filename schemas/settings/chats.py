"""The generated conversations."""

from pydantic import Field

from personaworlds.schemas.settings.section import Section


class ChatsSettings(Section):
    """The generated conversations."""

    share: float = Field(0.4, ge=0, le=1)
    """About this share of each user's generated events are chats with the chatbot or the companion, up to ten
    a day."""

    episode_rate: float = Field(0.25, ge=0, le=1)
    """The share of users who live through an invented sensitive episode, such as a bereavement, and talk about it."""
