"""Word segmentation: splits CamelCase at its capitals, and #runtogether letters by a unigram model."""

from itertools import chain
from typing import Any

import numpy as np
import polars as pl

# A shorter run of letters is taken to be one word.
SHORTEST_RUN = 6
# Below any word's score, so that a letter is unknown only when no word covers it.
_UNKNOWN_SCORE = -1000.0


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
        from tokenizers import Tokenizer, models

        scores = [("<unk>", _UNKNOWN_SCORE), *vocabulary.select("word", "score").rows()]
        tokenizer: Any = Tokenizer(models.Unigram(scores, 0, False))
        # Beside TRL, rewards are computed with the older `tokenizers` that transformers needs, which has no `compile`.
        self._encode = (tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer).encode
        self._entries = pl.concat([vocabulary.clear(1), vocabulary], rechunk=True)

    def segment(self, runs: pl.Series) -> pl.DataFrame:
        """A row per word: `run` (its position in `runs`) and the vocabulary's columns, null for unknown letters."""
        encoded = [self._encode(run).ids for run in runs.to_list()]
        run = np.repeat(np.arange(len(runs)), np.fromiter(map(len, encoded), np.int64))
        return self._entries[np.fromiter(chain.from_iterable(encoded), np.int64)].with_columns(run=run)
