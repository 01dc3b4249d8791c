"""What a user has asked an assistant for, or to leave alone, told by a short list of English cues."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from personaworlds.harness.prompts import lines
from personaworlds.harness.terms import terms

CHATS = ("chatbot", "companion")
SENTENCE = re.compile(r"[^.!?]+")
REFUSAL = re.compile(rf"\b(?:{'|'.join(lines('refusals'))})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Wish:
    terms: frozenset[str]
    wanted: bool

    @property
    def stance(self) -> int:
        return 1 if self.wanted else -1


def wishes(said: Iterable[str], platform: str, item: str = "") -> list[Wish]:
    """An `@ai` comment is for or against its words and its item. In a chat, only refusals count."""
    found = []
    for text in said:
        if text.lower().startswith("@ai"):
            found.append(Wish(frozenset(terms(f"{text} {item}")), not REFUSAL.search(text)))
        elif platform in CHATS:
            found += [Wish(frozenset(terms(part)), False) for part in SENTENCE.findall(text) if REFUSAL.search(part)]
    return found
