"""What some lines from a memory say about a subject. Only their text is read, whichever memory wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from personaworlds.harness._memories.graph.nodes import UNTESTED, Mark
from personaworlds.harness._memories.graph.search import REMEMBERED_LINES
from personaworlds.harness._memories.graph.stances import STATE, TRAIT, WISH
from personaworlds.harness._memories.graph.store import WEIGHTS
from personaworlds.harness._terms import terms, terms_of_all
from personaworlds.harness._wishes import CHATS, wishes


class Rank(IntEnum):
    """Where lines of a higher rank speak of a subject, those of a lower one are not heard."""

    SIGNAL = 0
    STATE = 1
    TRAIT = 2
    WISH = 3


# A verdict of 1 is enough to make an offer. A trait reaches that alone, a state does not, and signals must add up.
FORCE = {Rank.SIGNAL: 0.6, Rank.STATE: 0.5, Rank.TRAIT: 4.0, Rank.WISH: 10.0}
# What is left of a line that is marked.
DOUBT = {Mark.CHALLENGED: 0.25, Mark.FADED: 0.2, Mark.REPLACED: 0.0}
# Each signal counts this much of the one after it.
EARLIER = 0.9

OPENINGS = {
    opening: (rank, stance)
    for rank, wording in {Rank.STATE: STATE, Rank.TRAIT: TRAIT, Rank.WISH: WISH}.items()
    for stance, opening in wording.items()
}
DAY = r"\d{4}-\d\d-\d\d"
CONCLUSION = re.compile(
    rf"({'|'.join(OPENINGS)}) ([^,]*),.*({DAY})(?: \((\d+) for, (\d+) against\))?(?: \[({'|'.join(Mark)})\])?"
)
EPISODE = re.compile(rf"Took up (\d+) of (\d+) on ([^,]*), ({DAY})")
EVENT = re.compile(rf"#\d+ ({DAY} \S+) (\w+) \w+(?: \(({'|'.join(WEIGHTS)})\))?[^|]*\| (.*)")
TAG = re.compile(r"#\w+")


@dataclass(frozen=True)
class Remark:
    rank: Rank
    when: str
    value: float
    names: tuple[frozenset[str], ...] = ()
    """The terms of each of its tags."""
    words: frozenset[str] = frozenset()
    """For a wish in the user's own words."""

    def closeness(self, subject: frozenset[str]) -> int:
        return sum(name <= subject for name in self.names) + len(self.words & subject)


def verdict(subject: str, lines: Sequence[str]) -> float:
    """Above 0 if the user is for it. A list of tags must share two with a line: one may be `#fyp`."""
    words, least = frozenset(terms(subject)), 2 if subject.count("#") > 1 else 1
    heard = [
        remark
        for line in lines
        for remark in remarks(line)
        if remark.closeness(words) >= (1 if remark.words else least)
    ]
    if not heard:
        return 0
    first = max(heard, key=lambda remark: (remark.rank, remark.closeness(words), remark.when))
    if first.rank != Rank.SIGNAL:
        return FORCE[first.rank] * first.value
    latest = sorted(heard, key=lambda remark: remark.when, reverse=True)
    return FORCE[Rank.SIGNAL] * sum(remark.value * EARLIER**place for place, remark in enumerate(latest))


def was_said(quote: str, lines: Sequence[str]) -> bool:
    words = set(terms(quote))
    chats = (found[4] for found in map(EVENT.fullmatch, lines) if found and found[2] in CHATS)
    return bool(words) and any(words.issubset(terms(turn)) for chat in chats for turn in _user_turns(chat))


@lru_cache(maxsize=REMEMBERED_LINES)
def remarks(line: str) -> tuple[Remark, ...]:
    if found := EVENT.fullmatch(line):
        when, platform, signal, body = found.groups()
        asked = wishes(_user_turns(body), platform)
        seen = [Remark(Rank.SIGNAL, when, WEIGHTS[signal], _names(body))] if signal else []
        return *seen, *(Remark(Rank.WISH, when, 1 if wish.wanted else -1, words=wish.terms) for wish in asked)
    if found := EPISODE.fullmatch(line):
        taken, met, tags, day = found.groups()
        return (Remark(Rank.SIGNAL, day, 2 * int(taken) / int(met) - 1, _names(tags)),)
    if found := CONCLUSION.fullmatch(line):
        opening, tags, day, supports, contradictions, mark = found.groups()
        rank, stance = OPENINGS[opening]
        validity = int(supports) / (int(supports) + int(contradictions)) if supports else UNTESTED
        return (Remark(rank, day, stance * validity * DOUBT.get(mark, 1), _names(tags)),)
    return ()


def _user_turns(body: str) -> list[str]:
    return [part.removeprefix("user: ") for part in body.split(" | ") if part.startswith("user: ")]


def _names(text: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(found) for found in terms_of_all(TAG.findall(text)) if found)
