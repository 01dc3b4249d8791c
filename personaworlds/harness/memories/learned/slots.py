"""The entries of several memories as arrays, and what each operation does to them. Training steps many at once."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from personaworlds.harness.memories.learned.features import FEATURES, saturated
from personaworlds.harness.memories.learned.pieces import SAME_SUBJECT, Piece
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.topics.embedder import Vectors

EMPTY = -1
# In pieces: the age at which `nearest_age` is a half.
HALF_AGE = 50


class Operation(IntEnum):
    ADD = 0
    """Stores the piece. A full memory first evicts the entry that was written longest ago."""
    UPDATE = 1
    """Gives the nearest entry the piece's text, and adds up their counts."""
    DELETE = 2
    """Removes the nearest entry."""
    NOTHING = 3


# What is added to the logits when the memory has no entry on the piece's subject, and so none to update or delete.
RULED_OUT = np.array([0, -1e9, -1e9, 0], np.float32)
HAS_TARGET = FEATURES.index("same_subject")


def logits(features: Vectors, weights: Vectors) -> Vectors:
    """The logit of each operation, on the last axis."""
    return np.asarray(features @ weights + (1 - features[..., HAS_TARGET, None]) * RULED_OUT)


class Nearest(NamedTuple):
    slot: IntArray
    features: Vectors
    """A row per memory, with a column for each of `MEMORY_FEATURES`."""


def piece_contents(pieces: Sequence[Piece]) -> Vectors:
    """What a slot holds of each piece: its counts for and against, and whether it is a message."""
    return np.array([(p.positive, p.negative, p.is_message) for p in pieces], np.float32).reshape(len(pieces), 3)


class Slots:
    """Every method takes a row for each of the first memories, so that those whose history has ended can drop out."""

    def __init__(self, memories: int, budget: int) -> None:
        self.piece = np.full((memories, budget), EMPTY)
        """The number of the piece that last wrote each slot, and whose text it holds."""
        self.contents = np.zeros((memories, budget, 3), np.float32)

    def nearest(self, number: int, new: Vectors, cosines: np.ndarray) -> Nearest:
        """Compares the memories with their pieces of this number. `cosines` are those of each slot, empty or not."""
        rows, pieces = np.arange(len(new)), self.piece[: len(new)]
        cosines = np.where(pieces == EMPTY, np.float32(-2), cosines)
        slot = cosines.argmax(axis=1)
        near, oldest = self.contents[rows, slot].T, self.contents[rows, pieces.argmin(axis=1)].T
        similarity, written = np.maximum(cosines[rows, slot], 0), pieces[rows, slot]
        same, stance = similarity >= SAME_SUBJECT, near[0] - near[1]
        agreement = same * stance * (new[:, 0] - new[:, 1])
        age = (number - written) * (written != EMPTY)
        features = [
            *(similarity, same, similarity * new[:, 2], agreement > 0, agreement < 0),
            *(near[2], saturated(np.maximum(stance, 0)), saturated(np.maximum(-stance, 0)), age / (age + HALF_AGE)),
            *(oldest[2], saturated(np.maximum(oldest[0] - oldest[1], 0))),
        ]
        return Nearest(slot, np.array(features, np.float32).T)

    def apply(self, number: int, new: Vectors, operations: IntArray, nearest: IntArray) -> None:
        rows = np.flatnonzero(operations != Operation.NOTHING)
        operations, contents = operations[rows], new[rows]
        slot = np.where(operations == Operation.ADD, self.piece[rows].argmin(axis=1), nearest[rows])
        contents[:, :2] += self.contents[rows, slot, :2] * (operations == Operation.UPDATE)[:, None]
        is_kept = operations != Operation.DELETE
        self.piece[rows, slot] = np.where(is_kept, number, EMPTY)
        self.contents[rows, slot] = contents * is_kept[:, None]

    def resize(self, budget: int) -> None:
        """Changes the budget, and keeps the entries that were written last."""
        if budget != self.piece.shape[1]:
            more = (0, max(budget - self.piece.shape[1], 0))
            pieces = np.pad(self.piece, ((0, 0), more), constant_values=EMPTY)
            kept = np.arange(len(pieces))[:, None], np.argsort(-pieces, kind="stable")[:, :budget]
            self.piece, self.contents = pieces[kept], np.pad(self.contents, ((0, 0), more, (0, 0)))[kept]
