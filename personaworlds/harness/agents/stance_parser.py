"""Reads the user's stance on a subject from a memory's lines. Only their text is used, whichever memory wrote them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from personaworlds.harness.directives import find_directives
from personaworlds.harness.memories.graph.inference import DIRECTIVE_PREFIX, STATE_PREFIX, TRAIT_PREFIX
from personaworlds.harness.memories.graph.memory import LINE_CACHE_SIZE, term_set
from personaworlds.harness.memories.graph.nodes import PRIOR_VALIDITY, NodeMark
from personaworlds.harness.memories.graph.store import SIGNAL_WEIGHTS
from personaworlds.harness.memories.graph.subjects import mentions_tag, spellings
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.text.tags import hashtags


class Precedence(IntEnum):
    """Of the lines that mention a subject, only those of the highest precedence count."""

    SIGNAL = 0
    STATE = 1
    TRAIT = 2
    """A directive for more of a subject has this precedence too, so a later trait overrules it."""
    REFUSAL = 3


# An offer needs weight times validity of 1. One trait or state is enough, even without counts, but signals must add
# up. Tuned on a feed of another seed, to suit the memories that have no edges.
WEIGHT = {Precedence.SIGNAL: 0.8, Precedence.STATE: 2.1, Precedence.TRAIT: 4.0, Precedence.REFUSAL: 10.0}
# The factor for a challenged or faded line: too little for an offer, enough to beat an unknown subject.
MARK_DISCOUNT = {NodeMark.CHALLENGED: 0.25, NodeMark.FADED: 0.2}
# Each signal's weight relative to the next, more recent one.
DECAY = 0.7

DIRECTIVE_PRECEDENCE = {1: Precedence.TRAIT, -1: Precedence.REFUSAL}
PREFIXES = {
    **{prefix: (Precedence.STATE, stance) for stance, prefix in STATE_PREFIX.items()},
    **{prefix: (Precedence.TRAIT, stance) for stance, prefix in TRAIT_PREFIX.items()},
    **{prefix: (DIRECTIVE_PRECEDENCE[stance], stance) for stance, prefix in DIRECTIVE_PREFIX.items()},
}
DAY = r"\d{4}-\d\d-\d\d"
INFERRED = re.compile(
    rf"({'|'.join(PREFIXES)}) ([^,]*),.*({DAY})(?: \((\d+) for, (\d+) against\))?(?: \[({'|'.join(NodeMark)})\])?"
)
EPISODE = re.compile(rf"Took up (\d+) of (\d+) on ([^,]*), ({DAY})")
EVENT = re.compile(rf"#\d+ ({DAY} \S+) (\w+) \w+(?: \(({'|'.join(SIGNAL_WEIGHTS)})\))?[^|]*\| (.*)")


@dataclass(frozen=True)
class StanceMention:
    precedence: Precedence
    when: str
    value: float
    tags: Sequence[str]
    words: frozenset[str] = frozenset()
    """The terms of a directive in the user's own words."""
    is_directive: bool = False

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.words.union(*(spelling for tag in self.tags for spelling in spellings(tag)))

    def overlap(self, subject: frozenset[str]) -> int:
        if self.terms.isdisjoint(subject):
            return 0
        return sum(mentions_tag(subject, tag) for tag in self.tags) + len(self.words & subject)


def stance_score(subject: str, lines: Sequence[str]) -> float:
    """Scores the user's stance on a subject: above 0 for it, below 0 against. Only the last directive counts.

    A subject with several hashtags must match a line twice, as a single match may be a generic tag such as `#fyp`.
    """
    words, min_overlap = term_set(subject), 2 if subject.count("#") > 1 else 1
    found = ((mention, mention.overlap(words)) for line in lines for mention in parse_line(line))
    relevant = [(mention, overlap) for mention, overlap in found if overlap >= min_overlap]
    last = max((mention.when for mention, _ in relevant if mention.is_directive), default="")
    relevant = [(mention, overlap) for mention, overlap in relevant if not mention.is_directive or mention.when == last]
    if not relevant:
        return 0
    best, _ = max(relevant, key=lambda pair: (pair[0].precedence, pair[1], pair[0].when))
    if best.precedence != Precedence.SIGNAL:
        return WEIGHT[best.precedence] * best.value
    latest = sorted((mention for mention, _ in relevant), key=lambda mention: mention.when, reverse=True)
    return WEIGHT[Precedence.SIGNAL] * sum(mention.value * DECAY**place for place, mention in enumerate(latest))


def was_said(quote: str, lines: Sequence[str]) -> bool:
    words = term_set(quote)
    chats = (found[4] for found in map(EVENT.fullmatch, lines) if found and found[2] in CHAT_PLATFORMS)
    return bool(words) and any(words <= term_set(turn) for chat in chats for turn in _user_turns(chat))


@lru_cache(maxsize=LINE_CACHE_SIZE)
def parse_line(line: str) -> tuple[StanceMention, ...]:
    """The stances that one line of a memory states. A line that is marked as replaced states none."""
    if found := EVENT.fullmatch(line):
        return tuple(_parse_event(*found.groups()))
    if found := EPISODE.fullmatch(line):
        taken, total, tags, day = found.groups()
        return (StanceMention(Precedence.SIGNAL, day, 2 * int(taken) / int(total) - 1, hashtags(tags)),)
    if (found := INFERRED.fullmatch(line)) and found[6] != NodeMark.REPLACED:
        prefix, tags, day, supports, contradictions, mark = found.groups()
        precedence, stance = PREFIXES[prefix]
        validity = int(supports) / (int(supports) + int(contradictions)) if supports else PRIOR_VALIDITY
        is_directive = prefix in DIRECTIVE_PREFIX.values()  # The user's own word needs no further support.
        value = stance * (1 if is_directive else validity) * (MARK_DISCOUNT[NodeMark(mark)] if mark else 1)
        return (StanceMention(precedence, day, value, hashtags(tags), is_directive=is_directive),)
    return ()


def _parse_event(when: str, platform: str, signal: str | None, body: str) -> Iterator[StanceMention]:
    if signal:
        yield StanceMention(Precedence.SIGNAL, when, SIGNAL_WEIGHTS[Signal(signal)], hashtags(body))
    for directive in find_directives(_user_turns(body), platform):
        precedence = DIRECTIVE_PRECEDENCE[directive.stance]
        yield StanceMention(precedence, when, directive.stance, hashtags(body), directive.terms, is_directive=True)


def _user_turns(body: str) -> list[str]:
    return [part.removeprefix("user: ") for part in body.split(" | ") if part.startswith("user: ")]
