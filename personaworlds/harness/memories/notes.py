"""A capped profile that a model rewrites after each day."""

import re
from datetime import date

from pydantic import Field, create_model

from personaworlds.harness.history import Row, described
from personaworlds.harness.memories import Entry, fitting
from personaworlds.harness.prompts import prompt
from personaworlds.harness.replies import reply_to
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN, EvalSettings
from personaworlds.models.client import Model
from personaworlds.transforms.writing.llm.protocol import ReplySchema, Request, quoting

NOTE_CHARACTERS = 160


class NotesMemory:
    """Its entries are the notes, and then the events that are not yet worked into them."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        self._model, self._settings = model, settings
        self._notes: list[Entry] = []
        self._unread: list[Entry] = []
        self._day: date | None = None
        limits: Row = {"maxItems": settings.notes, "items": {"type": "string", "maxLength": NOTE_CHARACTERS}}
        self._shape = create_model("Profile", __base__=ReplySchema, notes=(list[str], Field(json_schema_extra=limits)))

    def add(self, event: Row) -> None:
        if event["ts"].date() != self._day:
            self._rewrite()
            self._day = event["ts"].date()
        self._unread.append(Entry(described(event), (event["seq"],)))

    def evict(self, keep: int) -> None:
        """Only notes count: the day's events are their raw material."""
        del self._notes[: max(len(self._notes) - keep, 0)]

    def search(self, query: str, limit: int) -> list[Entry]:
        """The profile is read whole, whatever is asked."""
        return self._notes + self._unread[::-1][:limit]

    def snapshot(self) -> list[Entry]:
        return self._notes + self._unread

    def _rewrite(self) -> None:
        """A long day takes several calls. After a failed one the notes stand, and its events wait for the next day."""
        while self._unread:
            events = fitting((entry.text for entry in self._unread), self._settings.context_characters)
            data = {"notes": [note.text for note in self._notes], "events": events, "most_notes": self._settings.notes}
            room = (self._settings.notes + 1) * NOTE_CHARACTERS // CHARACTERS_PER_TOKEN
            reply = reply_to(self._model, Request(quoting(prompt("notes"), data), room, self._shape))
            if reply.error:
                return
            self._notes = [_note(text[:NOTE_CHARACTERS]) for text in reply.value.notes[-self._settings.notes :]]
            del self._unread[: len(events)]


def _note(text: str) -> Entry:
    return Entry(text, tuple(map(int, re.findall(r"#(\d+)\b", text))))
