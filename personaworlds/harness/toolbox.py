"""The tools by which a model or an MCP client reads one user's past. They hold only the events that they were given."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from personaworlds.harness.history import Row, described, described_entry
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.schemas.vocabulary import CalendarOp

Feed = Literal["instagram", "facebook", "threads"]
Limit = Annotated[int, Field(ge=1, le=200)]
Before = Annotated[int | None, Field(description="Only events before this seq, to page back.")]
RECEIVED, SENT = "receive_message", "send_message"


class Toolbox:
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
        self, platform: Feed | None = None, action: str | None = None, before: Before = None, limit: Limit = 20
    ) -> list[str]:
        """What the user saw and did in the feeds, latest first. An action is such as post, like or ai_comment."""
        return self._latest(
            lambda event: (
                event["platform"] in ([platform] if platform else get_args(Feed))
                and (event["action"] == action if action else event["action"] not in (RECEIVED, SENT))
            ),
            before,
            limit,
        )

    def threads(self, contact: str = "", before: Before = None, limit: Limit = 20) -> list[str]:
        """Direct messages, latest first: all, or those with the contact of this name."""
        return self._latest(
            lambda event: event["action"] in (RECEIVED, SENT) and contact.lower() in (event["contact"] or "").lower(),
            before,
            limit,
        )

    def chats(self, before: Before = None, limit: Limit = 5) -> list[str]:
        """Chats with the chatbot and the companion, latest first."""
        return self._latest(lambda event: event["platform"] in ("chatbot", "companion"), before, limit)

    def calendar(self, limit: Limit = 30) -> list[str]:
        """The calendar's entries as they now stand, the last to start first."""
        latest = {event["calendar"]["entry_id"]: event for event in self.events if event["calendar"]}
        standing = [event for event in latest.values() if event["calendar"]["op"] != CalendarOp.REMOVED]
        standing.sort(key=lambda event: (event["calendar"]["starts_at"], event["seq"]), reverse=True)
        return [f"#{event['seq']} {described_entry(event['calendar'])}" for event in standing[:limit]]

    def _latest(self, wanted: Callable[[Row], Any], before: int | None, limit: int) -> list[str]:
        found = [event for event in self.events if (before is None or event["seq"] < before) and wanted(event)]
        return [described(event) for event in found[::-1][:limit]]
