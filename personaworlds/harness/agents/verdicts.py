"""What some lines from a memory say about a subject. Only their text is read, whichever memory wrote them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from personaworlds.harness.memories.graph.nodes import UNTESTED, Mark
from personaworlds.harness.memories.graph.search import REMEMBERED_LINES, term_set
from personaworlds.harness.memories.graph.stances import STATE, TRAIT, WISH
from personaworlds.harness.memories.graph.store import WEIGHTS
from personaworlds.harness.memories.graph.subjects import spellings, spells
from personaworlds.harness.wishes import CHATS, wishes
from personaworlds.schemas.vocabulary import Signal


class Rank(IntEnum):
    """Where lines of a higher rank speak of a subject, those of a lower one are not heard."""

    SIGNAL = 0
    STATE = 1
    TRAIT = 2
    """Also a wish for more, which a later trait overrules."""
    REFUSAL = 3


# Times a line's validity, this must reach 1 for an offer: a trait or a state does, also one that shows no
# counts, and signals must add up. Chosen on a feed of another seed, to suit the memories that have no edges.
FORCE = {Rank.SIGNAL: 0.8, Rank.STATE: 2.1, Rank.TRAIT: 4.0, Rank.REFUSAL: 10.0}
# What is left of a line that is challenged or faded: too little for an offer, enough to beat an unknown subject.
DOUBT = {Mark.CHALLENGED: 0.25, Mark.FADED: 0.2}
# Each signal counts this much of the one after it.
EARLIER = 0.7

WISHES = {1: Rank.TRAIT, -1: Rank.REFUSAL}
OPENINGS = {
    opening: (rank, stance)
    for stance in (1, -1)
    for opening, rank in {STATE[stance]: Rank.STATE, TRAIT[stance]: Rank.TRAIT, WISH[stance]: WISHES[stance]}.items()
}
DAY = r"\d{4}-\d\d-\d\d"
CONCLUSION = re.compile(
    rf"({'|'.join(OPENINGS)}) ([^,]*),.*({DAY})(?: \((\d+) for, (\d+) against\))?(?: \[({'|'.join(Mark)})\])?"
)
EPISODE = re.compile(rf"Took up (\d+) of (\d+) on ([^,]*), ({DAY})")
EVENT = re.compile(rf"#\d+ ({DAY} \S+) (\w+) \w+(?: \(({'|'.join(WEIGHTS)})\))?[^|]*\| (.*)")
TAG = re.compile(r"#(\w+)")


@dataclass(frozen=True)
class Remark:
    rank: Rank
    when: str
    value: float
    tags: Sequence[str]
    words: frozenset[str] = frozenset()
    """For a wish in the user's own words."""
    is_wish: bool = False

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.words.union(*(spelling for tag in self.tags for spelling in spellings(tag)))

    def closeness(self, subject: frozenset[str]) -> int:
        if self.terms.isdisjoint(subject):
            return 0
        return sum(spells(subject, tag) for tag in self.tags) + len(self.words & subject)


def verdict(subject: str, lines: Sequence[str]) -> float:
    """Above 0 if the user is for it. Of several wishes, the last holds.

    A list of tags must share two with a line, as one may be `#fyp`.
    """
    words, least = term_set(subject), 2 if subject.count("#") > 1 else 1
    found = ((remark, remark.closeness(words)) for line in lines for remark in remarks(line))
    heard = [(remark, closeness) for remark, closeness in found if closeness >= least]
    last_wish = max((remark.when for remark, _ in heard if remark.is_wish), default="")
    heard = [(remark, closeness) for remark, closeness in heard if not remark.is_wish or remark.when == last_wish]
    if not heard:
        return 0
    first, _ = max(heard, key=lambda pair: (pair[0].rank, pair[1], pair[0].when))
    if first.rank != Rank.SIGNAL:
        return FORCE[first.rank] * first.value
    latest = sorted((remark for remark, _ in heard), key=lambda remark: remark.when, reverse=True)
    return FORCE[Rank.SIGNAL] * sum(remark.value * EARLIER**place for place, remark in enumerate(latest))


def was_said(quote: str, lines: Sequence[str]) -> bool:
    words = term_set(quote)
    chats = (found[4] for found in map(EVENT.fullmatch, lines) if found and found[2] in CHATS)
    return bool(words) and any(words <= term_set(turn) for chat in chats for turn in _user_turns(chat))


@lru_cache(maxsize=REMEMBERED_LINES)
def remarks(line: str) -> tuple[Remark, ...]:
    """A line that is marked as replaced says nothing."""
    if found := EVENT.fullmatch(line):
        return tuple(_in_event(*found.groups()))
    if found := EPISODE.fullmatch(line):
        taken, met, tags, day = found.groups()
        return (Remark(Rank.SIGNAL, day, 2 * int(taken) / int(met) - 1, TAG.findall(tags)),)
    if (found := CONCLUSION.fullmatch(line)) and found[6] != Mark.REPLACED:
        opening, tags, day, supports, contradictions, mark = found.groups()
        rank, stance = OPENINGS[opening]
        validity = int(supports) / (int(supports) + int(contradictions)) if supports else UNTESTED
        value = stance * validity * (DOUBT[Mark(mark)] if mark else 1)
        return (Remark(rank, day, value, TAG.findall(tags), is_wish=opening in WISH.values()),)
    return ()


def _in_event(when: str, platform: str, signal: str | None, body: str) -> Iterator[Remark]:
    if signal:
        yield Remark(Rank.SIGNAL, when, WEIGHTS[Signal(signal)], TAG.findall(body))
    for wish in wishes(_user_turns(body), platform):
        yield Remark(WISHES[wish.stance], when, wish.stance * UNTESTED, TAG.findall(body), wish.terms, is_wish=True)


def _user_turns(body: str) -> list[str]:
    return [part.removeprefix("user: ") for part in body.split(" | ") if part.startswith("user: ")]
