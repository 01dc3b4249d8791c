"""The training environment's fixed reader: it answers from the text of a memory's entries, by their word vectors.

It never reads a task's type, and keeps no history outside the memory.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from personaworlds.harness.agents.baselines import answer_by_value
from personaworlds.harness.agents.options import OFFER_THRESHOLD, only_offer, quotes
from personaworlds.harness.agents.stance_parser import EVENT
from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory
from personaworlds.harness.memories.graph.memory import LINE_CACHE_SIZE
from personaworlds.harness.memories.graph.store import SIGNAL_WEIGHTS
from personaworlds.harness.memories.learned.pieces import COUNTED
from personaworlds.harness.memories.learned.vectors import TextVectors, similarities
from personaworlds.harness.prompts import any_phrase
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.arrays import FloatArray, IntArray
from personaworlds.transforms.text.tokenizer import tokenize

# As in the storage study: how many entries a question of recall retrieves.
RETRIEVED = 10
# Up to this cosine, an entry says nothing of a subject. Chosen on train users, with every event in the memory.
UNRELATED = 0.3
# A note such as "Likes pasta" counts as two explicit signals, which is enough for an offer.
NOTE_WEIGHT = 4
NOTE = re.compile(
    rf"\W*(?:(?:the )?user\W+)?(?:(?:does|is) )?(?:(?P<against>{any_phrase('dislikes')})|{any_phrase('likes')})",
    re.IGNORECASE,
)


class EntryReader:
    """An agent that answers from all of a memory's entries."""

    def __init__(self, memory: Memory, embed: TextVectors) -> None:
        self.memory, self.embed = memory, embed

    def observe(self, event: Row) -> None:
        self.memory.add(event)

    def answer(self, question: Row) -> Row:
        entries = self.memory.snapshot()
        answer = read(question, [entry.text for entry in entries], self.embed)
        seqs = (seq for number in answer.pop("entries", ()) for seq in entries[number].seqs[-1:])
        return answer | ({"cites": list(seqs)} if question["shape"] == Shape.RESPOND else {})


def read(question: Row, lines: Sequence[str], embed: TextVectors) -> Row:
    """An answer from these lines. A free response is the nearest of them, whose numbers are in `entries`."""
    parsed = [parse_entry(line) for line in lines]
    cosines = similarities(embed(subjects(question)), embed([text for text, _ in parsed]))
    if question["shape"] == Shape.RESPOND:
        found = nearest_entries(cosines[0]).tolist()
        return {"text": "\n".join(parsed[number][0] for number in found), "entries": found}
    return choose(question, support(cosines, np.array([stance for _, stance in parsed])).tolist())


def subjects(question: Row) -> list[str]:
    """What to look for: the prompt of a free response, or else each option's subject, which is empty if it declines."""
    options = question["options"]
    if question["shape"] != Shape.CHOOSE:
        return list(options) or [question["prompt"]]
    if offer := only_offer(question):
        return [" ".join(quotes(offer, question) or [question["prompt"]]) if own == offer else "" for own in options]
    words = [tokenize(option, keep_hash_signs=True) for option in options]
    shared = set.intersection(*map(set, words))
    return [" ".join(word for word in own if word not in shared) for own in words]


@lru_cache(maxsize=LINE_CACHE_SIZE)
def parse_entry(line: str) -> tuple[str, int]:
    """An entry's text, and the user's stance on it: from its counts, an event's signal, or a note's opening words."""
    if found := COUNTED.fullmatch(line):
        return found[3], int(found[1]) - int(found[2])
    if found := EVENT.fullmatch(line):
        return found[4], SIGNAL_WEIGHTS[Signal(found[3])] if found[3] else 0
    if found := NOTE.match(line):
        return line[found.end() :], -NOTE_WEIGHT if found["against"] else NOTE_WEIGHT
    return line, 0


def nearest_entries(cosines: np.ndarray) -> IntArray:
    """The entries to read, along the last axis. Of equals, the earlier comes first."""
    return np.argsort(-cosines, kind="stable")[..., :RETRIEVED]


def support(cosines: np.ndarray, stances: np.ndarray) -> FloatArray:
    """Each subject's sum of the entries' stances, weighted by their nearness to it. Entries are on the last axis."""
    nearness = np.maximum(cosines.astype(np.float64) - UNRELATED, 0) / (1 - UNRELATED)
    return np.asarray((nearness * stances).sum(axis=-1).round(6))  # So that the entries' order breaks no tie.


def choose(question: Row, supports: list[float]) -> Row:
    """Takes the options in the order of their support. An offer needs enough of it to beat holding back."""
    if offer := only_offer(question):
        supports = [
            own if option == offer else OFFER_THRESHOLD
            for option, own in zip(question["options"], supports, strict=True)
        ]
    return answer_by_value(question, supports)
