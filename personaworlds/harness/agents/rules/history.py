"""What the agent keeps of one user's events."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .text import stems

Row = dict[str, Any]


@dataclass(eq=False)
class Note:
    """A chat, a message thread, a post or a calendar entry."""

    kind: str
    event: Row
    turns: list[tuple[str, str]] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)
    human_terms: set[str] = field(default_factory=set)

    @property
    def ts(self) -> datetime:
        """The time of its first event."""
        when: datetime = self.event["ts"]
        return when

    def add(self, speaker: str, text: str) -> None:
        """Append a turn."""
        self.turns.append((speaker, text))
        self.terms |= stems(text)
        if speaker != "bot":
            self.human_terms |= stems(text)

    def said(self, *speakers: str) -> str:
        """Join the turns of some speakers, or of all."""
        return "\n".join(text for speaker, text in self.turns if not speakers or speaker in speakers)


class History:
    """One user's events, sorted by what they are good for."""

    def __init__(self) -> None:
        self.feed: list[Row] = []
        self.notes: list[Note] = []
        self.threads: dict[str, Note] = {}
        self.entries: dict[str, Row] = {}
        self.moves: list[Row] = []
        self.directives: list[Row] = []
        self.last_message: dict[str, int] = {}

    def add(self, event: Row) -> None:
        """File one event."""
        action = event["action"]
        if event.get("signal"):
            self.feed.append(event)
        if entry := event.get("calendar"):
            self.entries[entry["entry_id"]] = entry
            if action == "cancel_entry":
                del self.entries[entry["entry_id"]]
            if action != "add_entry":
                self.moves.append(event)
            self._note("entry", event).add("user", entry["title"] or "")
        elif action == "ai_comment":
            self.directives.append(event)
        elif action in ("post", "see_friend_post"):
            self._note(action, event).add("user" if action == "post" else "friend", event["text"] or "")
        elif action in ("send_message", "receive_message"):
            self._message(event)
        elif action == "chat":
            note = self._note(event["platform"], event)
            for turn in event["messages"]:
                note.add("user" if turn["speaker"] == "user" else "bot", turn["text"])

    def of_kind(self, *kinds: str) -> list[Note]:
        """List the notes of some kinds, oldest first, without the chats about feed items."""
        return [note for note in self.notes if note.kind in kinds and not note.event.get("signal")]

    def _note(self, kind: str, event: Row) -> Note:
        self.notes.append(Note(kind, event))
        return self.notes[-1]

    def _message(self, event: Row) -> None:
        if event["thread_id"] not in self.threads:
            self.threads[event["thread_id"]] = self._note("thread", event)
        received = event["action"] == "receive_message"
        self.threads[event["thread_id"]].add("friend" if received else "user", spoken(event))
        if received:
            self.last_message[event["contact_id"]] = event["seq"]


def spoken(event: Row) -> str:
    """Join the turns of an event."""
    return " ".join(turn["text"] for turn in event["messages"])


def days(earlier: datetime, later: datetime) -> float:
    """Measure a span in days."""
    return (later - earlier).total_seconds() / 86400


def local(when: datetime, question: Row) -> datetime:
    """Read a time on the clock of the place where the user then was."""
    stays = [stay for stay in question.get("stays") or [] if stay["from_ts"] <= when]
    try:
        zone: tzinfo = ZoneInfo(stays[-1]["timezone"]) if stays else UTC
    except (ZoneInfoNotFoundError, ValueError):
        zone = UTC
    return when.astimezone(zone)


def first_name(name: str | None) -> str:
    """Give the first word of a name."""
    return (name or "").partition(" ")[0]


def named(question: Row) -> list[Row]:
    """List the contacts whom the prompt names, the last named first."""
    text = "".join(c if c.isalnum() or c == "-" else " " for c in f" {question['prompt']} ")
    found = [c for c in question.get("contacts") or [] if f" {first_name(c['name'])} " in text]
    return sorted(found, key=lambda contact: -text.rfind(f" {first_name(contact['name'])} "))
