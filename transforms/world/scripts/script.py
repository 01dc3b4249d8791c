"""A script as it is written: a story of several steps, or a single conversation, post or title."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

CHATBOT, COMPANION, MESSAGE, POST, FRIEND_POST = "chatbot", "companion", "message", "post", "friend_post"
CALENDAR, AD, DIRECTIVE = "calendar", "ad", "directive"

USER, ASSISTANT, FRIEND, SECOND_FRIEND, TEXT = "U", "A", "F", "G", "T"

SLOT = r"\{(\w+)\}"
# The slot `new_x` is another of the values of `x`, and corrects it.
CORRECTED = "new_"


class Occasion(StrEnum):
    """What a single script is for. `LIKE` and `DISLIKE` are spelled as the polarities are."""

    EVERYDAY = "everyday"
    AWAY = "away"
    LOW = "low"
    LIKE = "like"
    DISLIKE = "dislike"
    CURIOUS = "curious"
    FORGET = "forget"
    SEEN = "seen"
    PASSED = "passed"
    TYPED = "typed"


class Line(NamedTuple):
    speaker: str
    text: str


class Entry(NamedTuple):
    """When a calendar entry takes place, in days from the story's start and minutes from local midnight."""

    day: int
    minute: int
    minutes: int = 0
    nights: int = 0
    kind: str | None = None


@dataclass
class Step:
    place: str
    role: str
    """In a story, what the step does. For a single script, the occasion that it suits."""
    chat_kind: str | None = None
    number: int = 0
    day: int = 0
    minute: int = 0
    cause: int | None = None
    ending: str | None = None
    """The ending that it belongs to; None if it happens in all."""
    days: str | None = None
    """`weekday` or `weekend`, if its entry, or else the step itself, must fall on one."""
    entry: Entry | None = None
    changes: int | None = None
    """The step that added the entry which this one moves or cancels."""
    sets: dict[str, str] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)


@dataclass
class Script:
    origin: str
    """Its file and line."""
    source: str | None
    """What a story grows from; None for a single script."""
    about: str
    headers: dict[str, str]
    values: dict[str, list[str]] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    """By slot, what its value settles."""
    questions: list[tuple[str, str, str]] = field(default_factory=list)
    """A kind, a question, and the slots that answer it."""
    steps: list[Step] = field(default_factory=list)

    def listed(self, header: str) -> list[str]:
        return self.headers[header].split(", ") if self.headers.get(header) else []

    def endings(self) -> list[list[Step]]:
        """The steps of each way in which it can go."""
        names = dict.fromkeys(step.ending for step in self.steps if step.ending) or [None]
        return [[step for step in self.steps if step.ending in (None, name)] for name in names]
