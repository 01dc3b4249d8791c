"""What a policy sees when it decides: the new piece, the memory's nearest entry to it, and its oldest entry."""

import re
from collections.abc import Sequence

import numpy as np

from personaworlds.harness.memories.learned.pieces import TEXT_CHARACTERS, Piece
from personaworlds.transforms.topics.embedder import Vectors

# The embedder's dimensions are in order of variance. Few are kept, as one reward must teach every weight.
EMBEDDING_AXES = 8
# A capital in the middle of a sentence.
NAME = re.compile(r"[\w,] [A-Z][a-z]")
DIGIT = re.compile(r"\d")

PIECE_FEATURES = (
    *("bias", "message", "from_contact", "no_signal", "liked", "disliked", "signals"),
    *("length", "turns", "number", "name", "question"),
    *(f"axis_{number}" for number in range(EMBEDDING_AXES)),
)
MEMORY_FEATURES = (
    *("similarity", "same_subject", "message_similarity", "agrees", "contradicts"),
    *("nearest_message", "nearest_liked", "nearest_disliked", "nearest_age", "oldest_message", "oldest_liked"),
)
FEATURES = (*PIECE_FEATURES, *MEMORY_FEATURES)


def piece_features(pieces: Sequence[Piece], vectors: Vectors) -> Vectors:
    """A row per piece, with a column for each of `PIECE_FEATURES`."""
    simple = np.array([_simple_features(piece) for piece in pieces], np.float32)
    simple = simple.reshape(len(pieces), len(PIECE_FEATURES) - EMBEDDING_AXES)
    return np.hstack([simple, vectors[:, :EMBEDDING_AXES]])


def saturated(count: np.ndarray | float) -> np.ndarray | float:
    """From 0 towards 1, and a half at 2."""
    return count / (count + 2)


def _simple_features(piece: Piece) -> list[np.ndarray | float]:
    signals, net = piece.positive + piece.negative, piece.positive - piece.negative
    kind = [1, piece.is_message, piece.other_turns > 0, not signals and not piece.is_message]
    stance = [saturated(max(net, 0)), saturated(max(-net, 0)), saturated(signals)]
    if not piece.is_message:
        return [*kind, *stance, 0, 0, 0, 0, 0]
    size = [len(piece.text) / TEXT_CHARACTERS, saturated(piece.user_turns + piece.other_turns - 1)]
    return [*kind, *stance, *size, bool(DIGIT.search(piece.text)), bool(NAME.search(piece.text)), "?" in piece.text]
