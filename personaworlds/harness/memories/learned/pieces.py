"""Cuts a chunk of events into pieces of information, on each of which a policy decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from personaworlds.harness.history import Row
from personaworlds.harness.memories.graph.store import SIGNAL_WEIGHTS
from personaworlds.harness.memories.learned.vectors import TextVectors, similarities
from personaworlds.transforms.event_text import event_content

# A chunk ends after this many events, or earlier at a question.
CHUNK_EVENTS = 100
# The most that one entry of a memory holds. Without a limit, one entry could hold a whole history.
ENTRY_CHARACTERS = 400
# Leaves room in an entry for its counts.
TEXT_CHARACTERS = ENTRY_CHARACTERS - 30
# The cosine from which two items are taken to be on one subject.
SAME_SUBJECT = 0.5
COUNTED = re.compile(r"(\d{1,9}) for, (\d{1,9}) against: (.*)")


@dataclass
class Piece:
    text: str
    seqs: list[int]
    positive: int = 0
    """The weight of the user's signals for it. An explicit one counts twice."""
    negative: int = 0
    user_turns: int = 0
    other_turns: int = 0
    """Those of the user's contacts."""

    @property
    def is_message(self) -> bool:
        return self.user_turns + self.other_turns > 0


def entry_line(text: str, positive: int, negative: int) -> str:
    """An entry as the reader sees it. Even a message has counts, so that its own words never pass for any."""
    return f"{positive} for, {negative} against: {text}"


def event_text(event: Row) -> str:
    """What an event says, without the assistant's turns, on one line."""
    content = event_content(event)
    said = [turn.text for turn in content.turns if turn.speaker != "assistant"]
    text = " | ".join(filter(None, [*said, content.calendar_change, content.item_text]))
    return " ".join(text.split())[:TEXT_CHARACTERS].rstrip()


def pieces_of(chunk: Sequence[Row], embed: TextVectors) -> list[Piece]:
    """A piece for each event with text, but signals on one subject are added up in the piece of the first."""
    pieces = [piece for piece in map(_piece, chunk) if piece.text]
    signals = [piece for piece in pieces if not piece.is_message and piece.positive + piece.negative]
    vectors = embed([piece.text for piece in signals])
    cosines = similarities(vectors, vectors).tolist()
    firsts: list[int] = []
    for number, piece in enumerate(signals):
        nearest = max(firsts, key=cosines[number].__getitem__, default=None)
        if nearest is None or cosines[number][nearest] < SAME_SUBJECT:
            firsts.append(number)
            continue
        first = signals[nearest]
        first.positive += piece.positive
        first.negative += piece.negative
        first.seqs.append(piece.seqs.pop())
    return [piece for piece in pieces if piece.seqs]


def _piece(event: Row) -> Piece:
    weight, speakers = SIGNAL_WEIGHTS.get(event["signal"], 0), [turn["speaker"] for turn in event["messages"]]
    own = speakers.count("user")
    others = len(speakers) - own - speakers.count("assistant")
    return Piece(event_text(event), [event["seq"]], max(weight, 0), max(-weight, 0), own, others)
