"""Embeddings of whole texts, by a pretrained model, and of words, from its table or else from their spelling."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.schemas.settings.topics import LEXICAL
from personaworlds.transforms import keyed_random
from personaworlds.transforms.text.tokenizer import tokenize_expr

Vectors = NDArray[np.float32]

DIMENSIONS = 256
# Table entries are bytes, and a word of full weight has this length. Unit vectors have no entry near 127 / 400.
_TABLE_SCALE = 400
# Scripts from Thai to Khmer, and from CJK on, put no spaces between words and say more with each character.
_DENSE_SCRIPTS = ((0x0E00, 0x17FF), (0x2E80, 0x3FFFF))


@dataclass(frozen=True, eq=False)
class Embedder:
    name: str
    fingerprint: str
    """The same wherever the same model was prepared by the same recipe."""
    words: pl.Series
    table: NDArray[np.int8]
    sentence_model: Callable[[list[str]], Vectors] | None = None
    known: dict[str, Vectors] = field(default_factory=dict)
    """The sentence model's vectors of some texts that every build needs."""

    @classmethod
    def lexical(cls) -> Self:
        return cls(LEXICAL, f"{LEXICAL}-1", pl.Series(dtype=pl.String), np.zeros((0, DIMENSIONS), np.int8))

    @classmethod
    def from_meanings(
        cls, name: str, fingerprint: str, words: list[str], meanings: Vectors, weights: NDArray[np.float64]
    ) -> Self:
        """Keep the directions in which a model's vectors differ most, and give each word its weight as length."""
        centred = unit(meanings) - unit(meanings).mean(axis=0)
        axes = np.linalg.eigh(centred.T.astype(np.float64) @ centred)[1][:, ::-1][:, :DIMENSIONS]
        # An axis has two signs. Settling on one lets a table that is derived again serve older releases' topics.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        reduced = np.pad(unit(centred @ axes), ((0, 0), (0, DIMENSIONS - axes.shape[1])))
        table = np.rint(reduced * weights[:, None] * _TABLE_SCALE).clip(-127, 127).astype(np.int8)
        return cls(name, fingerprint, pl.Series(words, dtype=pl.String), table)

    def to_bytes(self) -> bytes:
        lines = "\n".join([self.name, self.fingerprint, *self.words]).encode()
        stream = io.BytesIO()
        np.save(stream, np.frombuffer(lines, np.uint8))
        np.save(stream, self.table)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stream = io.BytesIO(data)
        name, fingerprint, *words = np.load(stream).tobytes().decode().split("\n")
        return cls(name, fingerprint, pl.Series(words, dtype=pl.String), np.load(stream))

    def embed(self, words: pl.Series) -> Vectors:
        """A vector per lower-case word, of length 1 or, for a common word, less."""
        rows = words.cast(self._vocabulary, strict=False).to_physical()
        known = rows.is_not_null().to_numpy()
        vectors = np.empty((len(words), DIMENSIONS), np.float32)
        vectors[known] = self.table[rows.drop_nulls().to_numpy()] / np.float32(_TABLE_SCALE)
        vectors[~known] = _spellings(words.filter(~known))
        return vectors

    def sum_words(self, texts: list[str]) -> Vectors:
        """A unit vector per text, as the sum of its words'. It is crude, and costs next to nothing."""
        words = (
            tokenize_expr(pl.Series(texts, dtype=pl.String).str.to_lowercase())
            .to_frame("word")
            .with_row_index("row")
            .explode("word")
            .drop_nulls()
        )
        distinct, column = np.unique(words["word"].rank("dense").to_numpy(), return_index=True, return_inverse=True)[1:]
        counts = sparse.csr_array(
            (np.ones(len(words), np.float32), (words["row"].to_numpy(), column)), (len(texts), len(distinct))
        )
        return unit(counts @ self.embed(words["word"].gather(distinct)))

    def encode(self, texts: list[str]) -> Vectors:
        """A unit vector per text, by the sentence model if there is one. It reads some hundred texts a second."""
        if self.sentence_model is None or not texts:
            return self.sum_words(texts)
        new = sorted(set(texts) - set(self.known))
        vectors = self.known | dict(zip(new, self.sentence_model(new) if new else (), strict=True))
        return unit(np.array([vectors[text] for text in texts]))

    @cached_property
    def _vocabulary(self) -> pl.Enum:
        return pl.Enum(self.words)


def _spellings(words: pl.Series) -> Vectors:
    """Hashes each run of four characters, or of two in a dense script, to a signed dimension."""
    padded = " " + words + "   "
    letters = np.frombuffer(padded.str.join("").item().encode("utf-32-le"), "<u4")
    word = np.repeat(np.arange(len(words)), padded.str.len_chars().to_numpy())
    starts = np.flatnonzero(letters[1:] != ord(" "))
    first, second, third, fourth = (letters[starts + offset] for offset in range(4))
    spread = ~np.any([(second >= low) & (second <= high) for low, high in _DENSE_SCRIPTS], axis=0)
    hashes = keyed_random.bits("spelling", first, second, third * spread, fourth * spread)
    signs = np.where(hashes >> np.uint64(63), np.float32(1), np.float32(-1))
    places = word[starts], (hashes % np.uint64(DIMENSIONS)).astype(np.int64)
    return unit(sparse.coo_array((signs, places), shape=(len(words), DIMENSIONS)).toarray())


def lengths(vectors: Vectors) -> Vectors:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: Vectors) -> Vectors:
    """Each row at length 1. A zero row stays zero."""
    return np.divide(vectors, np.maximum(lengths(vectors), 1e-9)[:, None])


GRID = 1024
"""Vectors of length up to 3 are multiplied on this grid, where every sum is a whole number that float32 holds."""


def on_grid(vectors: Vectors) -> Vectors:
    return np.rint(vectors * GRID).astype(np.float32, copy=False)


def products(left: Vectors, right: Vectors) -> Vectors:
    """Every dot product of two sets of rows, with the same bits whatever the batch, thread count or BLAS."""
    exact = on_grid(left) @ on_grid(right).T
    exact /= GRID**2
    return exact
