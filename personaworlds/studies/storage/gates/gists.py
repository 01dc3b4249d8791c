"""A chat as a gate without a model reads it: vectors and weighted words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl

from personaworlds.harness.history import Row
from personaworlds.schemas.vocabulary import Platform
from personaworlds.transforms.topics.embedder import DIMENSIONS, Embedder, Vectors, unit

WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True, eq=False)
class Gist:
    ts: datetime
    with_companion: bool
    turns: int
    characters: int
    vector: Vectors
    """Its words' vectors, summed by rarity, at length 1."""
    opening: dict[str, float]
    """The words and pairs of words with which the user opens it, by rarity, at length 1."""
    unprompted: dict[str, float]
    """The words and pairs that the assistant uses and the user does not, by rarity."""


class Gists:
    """A word's rarity is from other users' chats. Several gates read each chat, so its gist is kept."""

    def __init__(self, embedder: Embedder, others: Sequence[Row]) -> None:
        counts = Counter(term for chat in others for term in set(_terms(chat["messages"])))
        self._rarities = {term: math.log((len(others) + 1) / (count + 1)) for term, count in counts.items()}
        self._rarest = math.log(len(others) + 1)
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        self._gists: dict[tuple[object, ...], Gist] = {}
        self._learn(sorted(term for term in counts if " " not in term))

    def of(self, chat: Row) -> Gist:
        key = (chat["ts"], chat["platform"], *(turn["text"] for turn in chat["messages"]))
        if key not in self._gists:
            self._gists[key] = self._read(chat)
        return self._gists[key]

    def _read(self, chat: Row) -> Gist:
        asked = [turn for turn in chat["messages"] if turn["speaker"] == "user"]
        opening, said = self._weighed(asked[:1]), self._weighed(asked)
        answered = self._weighed(turn for turn in chat["messages"] if turn["speaker"] != "user")
        length = math.hypot(*opening.values()) or 1.0
        return Gist(
            chat["ts"],
            chat["platform"] == Platform.COMPANION,
            len(chat["messages"]),
            sum(len(turn["text"]) for turn in chat["messages"]),
            self._vector(said | answered),
            {term: rarity / length for term, rarity in opening.items()},
            {term: rarity for term, rarity in answered.items() if term not in said},
        )

    def _weighed(self, turns: Iterable[Row]) -> dict[str, float]:
        return {term: self._rarities.get(term, self._rarest) for term in _terms(turns)}

    def _vector(self, terms: dict[str, float]) -> Vectors:
        words = [term for term in terms if " " not in term]
        self._learn(words)
        vectors = np.array([self._vectors[word] for word in words], np.float32).reshape(-1, DIMENSIONS)
        return unit(np.array([[terms[word] for word in words]], np.float32) @ vectors)[0]

    def _learn(self, words: Iterable[str]) -> None:
        if new := [word for word in words if word not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(pl.Series(new)), strict=True))


def _terms(turns: Iterable[Row]) -> list[str]:
    rows = [WORD.findall(turn["text"].lower()) for turn in turns]
    return [term for words in rows for term in (*words, *map(" ".join, pairwise(words)))]
