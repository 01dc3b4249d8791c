"""Texts as sums of word vectors, which are cheap enough for every event of a history."""

from collections.abc import Sequence
from functools import cache
from threading import Lock

import numpy as np
import polars as pl

from personaworlds.console import warn
from personaworlds.models.embedder import prepare_embedder
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.text.tags import HASHTAG, split_tags
from personaworlds.transforms.topics.embedder import DIMENSIONS, Embedder, Vectors, products

# At a kilobyte each.
CACHED_TEXTS = 50_000


class TextVectors:
    """Embeds texts, with their hashtags split into words. A call costs milliseconds, so recent texts are cached."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._cache: dict[str, Vectors] = {}
        self._lock = Lock()

    def __call__(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            if len(self._cache) > CACHED_TEXTS:
                self._cache.clear()
            if new := [text for text in dict.fromkeys(texts) if text not in self._cache]:
                self._cache.update(zip(new, self.embedder.sum_words(_with_split_hashtags(new)), strict=True))
            return np.array([self._cache[text] for text in texts], np.float32).reshape(len(texts), DIMENSIONS)


@cache
def text_vectors(embedder: str) -> TextVectors:
    """The named embedder. It does not fall back to another, as that would change every reward and feature."""
    return TextVectors(prepare_embedder(TopicsSettings(embedder=embedder, lexical_fallback=False), warn))


def similarities(left: Vectors, right: Vectors) -> np.ndarray:
    """Cosines, with the same bits whatever the batch. Half precision lets training keep those of whole histories."""
    return products(left, right).astype(np.float16)


def _with_split_hashtags(texts: list[str]) -> list[str]:
    # A model's reply may hold half of a surrogate pair, which polars refuses.
    series = pl.Series([text.encode(errors="ignore").decode() for text in texts])
    tags = series.str.extract_all(HASHTAG).to_list()
    if not (distinct := list({tag for own in tags for tag in own})):
        return series.to_list()
    words = dict(zip(distinct, split_tags(pl.Series(distinct).str.slice(1)).list.join(" "), strict=True))
    rest = series.str.replace_all(HASHTAG, " ")
    return [" ".join([text, *map(words.__getitem__, own)]) for text, own in zip(rest, tags, strict=True)]
