"""Word segmentation: splits CamelCase at its capitals, and #runtogether letters by a unigram model."""

from collections.abc import Callable
from functools import cache
from itertools import chain, combinations
from typing import Any

import numpy as np
import polars as pl

# A shorter run of letters is taken to be one word.
SHORTEST_RUN = 6
# Below any word's score, so that a letter is unknown only when no word covers it.
_UNKNOWN_SCORE = -1000.0
# A few runs are split sooner by a tokenizer of only the words within them. That is done until it has cost about as much
# as compiling the whole vocabulary. Both costs are in substrings listed.
COMPILING_COST, LOOKUP_COST = 500_000, 30_000


def split_at_boundaries(text: pl.Expr, boundaries: tuple[str, ...], part: str) -> pl.Expr:
    """Splits text where capitals, digits and punctuation mark a word boundary.

    Each regex in `boundaries` has two groups, between which a space is put. The matches of `part` are then returned.
    """
    # Most tags are one lower-case run, and skip the patterns.
    plain = text.str.contains("^[a-z]+$")
    spaced: pl.Expr = pl.when(~plain).then(text)
    for boundary in boundaries:
        spaced = spaced.str.replace_all(boundary, "$1 $2")
    return pl.when(plain).then(text.str.split(" ")).otherwise(spaced.str.extract_all(part))


class Segmenter:
    """Finds the sequence of words with the highest total score that spells a run of lower-case letters.

    The vocabulary has `word`, `score` (a log-probability, up to scale) and any other columns. A unigram tokenizer does
    exactly this Viterbi search, in compiled code.
    """

    def __init__(self, vocabulary: pl.DataFrame) -> None:
        self.vocabulary, self._spent = vocabulary, 0

    def segment(self, runs: pl.Series) -> pl.DataFrame:
        """A row per word: `run` (its position in `runs`) and the vocabulary's columns, null for unknown letters."""
        texts = runs.to_list()
        self._spent += LOOKUP_COST + sum(len(text) ** 2 // 2 for text in texts)
        encode, entries = _compiled(self._words_within(texts)) if self._spent < COMPILING_COST else _whole(self)
        encoded = [encode(text).ids for text in texts]
        run = np.repeat(np.arange(len(runs)), np.fromiter(map(len, encoded), np.int64))
        return entries[np.fromiter(chain.from_iterable(encoded), np.int64)].with_columns(run=run)

    def _words_within(self, texts: list[str]) -> pl.DataFrame:
        parts = [text[start:end] for text in texts for start, end in combinations(range(len(text) + 1), 2)]
        return self.vocabulary.filter(pl.col("word").is_in(pl.Series(parts, dtype=pl.String).implode()))


def free_tokenizers() -> None:
    """Frees the whole vocabularies, which take 70 MB each once compiled. They are compiled again if needed."""
    _whole.cache_clear()


@cache
def _whole(segmenter: Segmenter) -> tuple[Callable[[str], Any], pl.DataFrame]:
    return _compiled(segmenter.vocabulary)


def _compiled(vocabulary: pl.DataFrame) -> tuple[Callable[[str], Any], pl.DataFrame]:
    """A function that encodes a run, and the row that each of its ids stands for."""
    from tokenizers import Tokenizer, models

    scores = [("<unk>", _UNKNOWN_SCORE), *vocabulary.select("word", "score").rows()]
    tokenizer: Any = Tokenizer(models.Unigram(scores, 0, False))
    # Beside TRL, rewards are computed with the older `tokenizers` that transformers needs, which has no `compile`.
    encode = (tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer).encode
    return encode, pl.concat([vocabulary.clear(1), vocabulary], rechunk=True)
