"""Directives: a user's own requests for more or less of something, detected with a short list of English phrases."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from personaworlds.harness.history import Row
from personaworlds.harness.prompts import any_phrase
from personaworlds.harness.terms import terms
from personaworlds.schemas.platforms import CHAT_PLATFORMS

SENTENCE = re.compile(r"[^.!?]+")
REFUSAL = re.compile(any_phrase("refusals"), re.IGNORECASE)
COMPLAINT = re.compile(any_phrase("complaints"), re.IGNORECASE)


@dataclass(frozen=True)
class Directive:
    terms: frozenset[str]
    stance: int
    """1 for more of it, -1 for less."""


def user_turns(event: Row) -> list[str]:
    return [turn["text"] for turn in event["messages"] if turn["speaker"] == "user"]


def find_directives(turns: Iterable[str], platform: str, item_text: str = "") -> list[Directive]:
    """Finds directives: an `@ai` comment is for or against its words and its item; in a chat, only refusals count."""
    found = []
    for text in turns:
        if text.lower().startswith("@ai"):
            stance = -1 if REFUSAL.search(text) or COMPLAINT.search(text) else 1
            found.append(Directive(frozenset(terms(f"{text} {item_text}")), stance))
        elif platform in CHAT_PLATFORMS:
            found += [Directive(frozenset(terms(part)), -1) for part in SENTENCE.findall(text) if REFUSAL.search(part)]
    return found
