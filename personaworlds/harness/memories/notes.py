"""A capped profile that a model rewrites after each day."""

import re
from datetime import date

from pydantic import Field, create_model

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.model_calls import call_model, fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN, EvalSettings
from personaworlds.models.client import Model
from personaworlds.transforms.writing.llm.protocol import ReplySchema, Request, quoting

NOTE_CHARACTERS = 160


class NotesMemory:
    """A memory whose entries are a model's notes, and then the events that the notes do not yet cover."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        self._model, self._settings = model, settings
        self._notes: list[MemoryEntry] = []
        self._pending: list[MemoryEntry] = []
        self._day: date | None = None
        limits: Row = {"maxItems": settings.notes, "items": {"type": "string", "maxLength": NOTE_CHARACTERS}}
        self._schema = create_model("Profile", __base__=ReplySchema, notes=(list[str], Field(json_schema_extra=limits)))

    def add(self, event: Row) -> None:
        if event["ts"].date() != self._day:
            self._rewrite()
            self._day = event["ts"].date()
        self._pending.append(MemoryEntry(event_line(event), (event["seq"],)))

    def evict(self, keep: int) -> None:
        """Drops the oldest notes until at most `keep` are left. Pending events do not count."""
        del self._notes[: max(len(self._notes) - keep, 0)]

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        """Returns all the notes and the latest `limit` pending events, whatever the query."""
        return self._notes + self._pending[::-1][:limit]

    def snapshot(self) -> list[MemoryEntry]:
        return self._notes + self._pending

    def _rewrite(self) -> None:
        """Has the model fold the pending events into the notes. If a call fails, the rest wait for the next day."""
        while self._pending:  # A long day takes several calls.
            pending = (entry.text for entry in self._pending)
            events = fit_context(pending, self._settings.context_characters, rest_follows=True)
            data = {"notes": [note.text for note in self._notes], "events": events, "most_notes": self._settings.notes}
            max_tokens = (self._settings.notes + 1) * NOTE_CHARACTERS // CHARACTERS_PER_TOKEN
            reply = call_model(self._model, Request(quoting(prompt("notes"), data), max_tokens, self._schema))
            if reply.error:
                return
            texts = [text[:NOTE_CHARACTERS] for text in reply.value.notes[-self._settings.notes :]]
            self._notes = [MemoryEntry(text, tuple(map(int, re.findall(r"#(\d+)\b", text)))) for text in texts]
            del self._pending[: len(events)]
