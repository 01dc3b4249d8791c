"""Encodes a chat for the classifier gates, as a vector and as IDF-weighted unigrams and bigrams."""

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
from personaworlds.schemas.platforms import COMPANION
from personaworlds.transforms.text.tokenizer import LETTERS
from personaworlds.transforms.topics.embedder import DIMENSIONS, Embedder, Vectors, unit


@dataclass(frozen=True, eq=False)
class EncodedChat:
    ts: datetime
    with_companion: bool
    turns: int
    characters: int
    vector: Vectors
    """The IDF-weighted sum of its word vectors, scaled to length 1."""
    opening: dict[str, float]
    """The n-grams of the user's first turn with their IDF, scaled as a vector to length 1."""
    assistant_only: dict[str, float]
    """The n-grams that the assistant uses and the user does not, with their IDF."""


class ChatEncoder:
    """Encodes chats, with IDF from other users' chats. Several gates read each chat, so its encoding is cached."""

    def __init__(self, embedder: Embedder, corpus: Sequence[Row]) -> None:
        counts = Counter(term for chat in corpus for term in set(_ngrams(chat["messages"])))
        self._idf = {term: math.log((len(corpus) + 1) / (count + 1)) for term, count in counts.items()}
        self._unseen_idf = math.log(len(corpus) + 1)
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        self._cache: dict[tuple[object, ...], EncodedChat] = {}
        self._embed(sorted(term for term in counts if " " not in term))

    def encode(self, chat: Row) -> EncodedChat:
        key = (chat["ts"], chat["platform"], *(turn["text"] for turn in chat["messages"]))
        if key not in self._cache:
            self._cache[key] = self._encode(chat)
        return self._cache[key]

    def _encode(self, chat: Row) -> EncodedChat:
        asked = [turn for turn in chat["messages"] if turn["speaker"] == "user"]
        opening, said = self._with_idf(asked[:1]), self._with_idf(asked)
        answered = self._with_idf(turn for turn in chat["messages"] if turn["speaker"] != "user")
        length = math.hypot(*opening.values()) or 1.0
        return EncodedChat(
            chat["ts"],
            chat["platform"] == COMPANION,
            len(chat["messages"]),
            sum(len(turn["text"]) for turn in chat["messages"]),
            self._vector(said | answered),
            {term: idf / length for term, idf in opening.items()},
            {term: idf for term, idf in answered.items() if term not in said},
        )

    def _with_idf(self, turns: Iterable[Row]) -> dict[str, float]:
        return {term: self._idf.get(term, self._unseen_idf) for term in _ngrams(turns)}

    def _vector(self, terms: dict[str, float]) -> Vectors:
        words = [term for term in terms if " " not in term]
        self._embed(words)
        vectors = np.array([self._vectors[word] for word in words], np.float32).reshape(-1, DIMENSIONS)
        return unit(np.array([[terms[word] for word in words]], np.float32) @ vectors)[0]

    def _embed(self, words: Iterable[str]) -> None:
        if new := [word for word in words if word not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(pl.Series(new)), strict=True))


def _ngrams(turns: Iterable[Row]) -> list[str]:
    rows = [re.findall(LETTERS, turn["text"].lower()) for turn in turns]
    return [term for words in rows for term in (*words, *map(" ".join, pairwise(words)))]
