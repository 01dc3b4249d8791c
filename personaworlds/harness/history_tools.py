"""The tools with which a model or an MCP client reads one user's past. Their docstrings are sent to the model."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.schemas.platforms import CHAT_PLATFORMS, FEEDS
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.event_text import entry_text

FeedName: Any = Literal[FEEDS]
Limit = Annotated[int, Field(ge=1, le=200)]
Before = Annotated[int | None, Field(description="Only events before this seq, to page back.")]
RECEIVED, SENT = "receive_message", "send_message"


class HistoryTools:
    """Tools to search and list the events that were observed so far. They can reach no others."""

    def __init__(self) -> None:
        self.events: list[Row] = []
        self._index = RetrievalMemory()

    def observe(self, event: Row) -> None:
        self.events.append(event)
        self._index.add(event)

    def readers(self) -> list[Callable[..., list[str]]]:
        return [self.search, self.feed, self.threads, self.chats, self.calendar]

    def search(self, query: str, limit: Limit = 20) -> list[str]:
        """The events of any platform that best match some words."""
        return [entry.text for entry in self._index.search(query, limit)]

    def feed(
        self, platform: FeedName | None = None, action: str | None = None, before: Before = None, limit: Limit = 20
    ) -> list[str]:
        """What the user saw and did in the feeds, latest first. An action is such as post, like or ai_comment."""
        events = [event for event in self.events if event["platform"] in ([platform] if platform else FEEDS)]
        if action:
            return _latest([event for event in events if event["action"] == action], before, limit)
        return _latest([event for event in events if event["action"] not in (RECEIVED, SENT)], before, limit)

    def threads(self, contact: str = "", before: Before = None, limit: Limit = 20) -> list[str]:
        """Direct messages, latest first: all, or those with the contact of this name."""
        events, name = [event for event in self.events if event["action"] in (RECEIVED, SENT)], contact.lower()
        return _latest([event for event in events if name in (event["contact"] or "").lower()], before, limit)

    def chats(self, before: Before = None, limit: Limit = 5) -> list[str]:
        """Chats with the chatbot and the companion, latest first."""
        return _latest([event for event in self.events if event["platform"] in CHAT_PLATFORMS], before, limit)

    def calendar(self, limit: Limit = 30) -> list[str]:
        """The calendar's entries as they now stand, the last to start first."""
        latest = {event["calendar"]["entry_id"]: event for event in self.events if event["calendar"]}
        standing = [event for event in latest.values() if event["calendar"]["op"] != CalendarOp.REMOVED]
        standing.sort(key=lambda event: (event["calendar"]["starts_at"], event["seq"]), reverse=True)
        return [f"#{event['seq']} {entry_text(event['calendar'])}" for event in standing[:limit]]


def _latest(events: list[Row], before: int | None, limit: int) -> list[str]:
    earlier = [event for event in reversed(events) if before is None or event["seq"] < before]
    return [event_line(event) for event in earlier[:limit]]
