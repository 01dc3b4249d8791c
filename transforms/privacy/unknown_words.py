"""Tells an unknown lower-case word that may be a name from a typo, a compound or a word of another language."""

from functools import cache

import polars as pl

from personaworlds.transforms.privacy.lexicon import lexicon, look_up
from personaworlds.transforms.privacy.segmentation import SHORTEST_RUN, split_runs

usage, word, letters, rank = pl.col("usage"), pl.col("word"), pl.col("letters"), pl.col("rank")

# A text is English if this share of its words are within this frequency rank. Elsewhere unknown words are expected.
ENGLISH_SHARE, ENGLISH_RANK = 0.5, 3000
# Only words that are in common use get misspelled or run together.
COMMON_RANK = 15_000
WORD_ENDING = "(?:ing|ed|ly|ness|ful|tions?|ism|ists?|able|ize)$"


def unexplained_words(words: pl.DataFrame) -> pl.Expr:
    """Whether a row of `split_words` is an unknown word in English text that is neither a compound nor a typo."""
    unknown = words.filter(usage == "unknown", letters > 3)["word"].unique()
    unknown = unknown.filter(unknown.str.contains("^[a-z]+$") & ~unknown.str.contains(WORD_ENDING))
    # Every short name is one letter away from some word.
    long = unknown.filter(unknown.str.len_chars() >= SHORTEST_RUN)
    explained = pl.concat([_compounds(long), _typos(long)]) if len(long) else long
    english = (rank <= ENGLISH_RANK).sum().over("row") >= ENGLISH_SHARE * (letters > 0).sum().over("row")
    return english & word.is_in(unknown.implode()) & ~word.is_in(explained.implode())


def _compounds(unknown: pl.Series) -> pl.Series:
    plain = (usage != "proper") & (rank <= COMMON_RANK).fill_null(False)
    parts = look_up(split_runs(unknown)).group_by("row").agg(plain=plain.all(), length=word.str.len_chars().mean())
    return unknown.gather(parts.filter("plain", pl.col("length") >= 3)["row"])


def _typos(unknown: pl.Series) -> pl.Series:
    """The words that are a typo away from a common word: the two are equal after each loses at most one letter."""
    return _one_letter_deletions(unknown).join(_common_deletions(), on="rest", how="semi")["word"]


@cache
def _common_deletions() -> pl.DataFrame:
    return _one_letter_deletions(lexicon().filter(usage == "ordinary", rank <= COMMON_RANK)["word"])


def _one_letter_deletions(words: pl.Series) -> pl.DataFrame:
    short_enough = words.to_frame("word").filter(word.str.len_chars() <= 20)
    places = short_enough.with_columns(at=pl.int_ranges(word.str.len_chars() + 1)).explode("at")
    return places.select("word", rest=word.str.head(pl.col("at")) + word.str.slice(pl.col("at") + 1))
