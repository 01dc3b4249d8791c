"""Tells an unknown word that may be a name in lower case from a slip, a coinage or another language."""

from functools import cache

import polars as pl

from personaworlds.transforms.privacy.lexicon import lexicon, look_up
from personaworlds.transforms.privacy.runs import SHORTEST_RUN, split_runs

usage, word, letters, rank = pl.col("usage"), pl.col("word"), pl.col("letters"), pl.col("rank")

# Unless this share of a text's words are within this rank, it is not English, and an unknown word is nothing strange.
ENGLISH_SHARE, ENGLISH_RANK = 0.5, 3000
# Only words that are in common use get misspelled or run together.
COMMON_RANK = 15_000
WORD_ENDING = "(?:ing|ed|ly|ness|ful|tions?|ism|ists?|able|ize)$"


def strange_words(words: pl.DataFrame) -> pl.Expr:
    """Whether a row of `split_words` is an unknown word among English ones, which nothing else explains."""
    unknown = words.filter(usage == "unknown", letters > 3)["word"].unique()
    unknown = unknown.filter(unknown.str.contains("^[a-z]+$") & ~unknown.str.contains(WORD_ENDING))
    # Every short name is one letter away from some word.
    long = unknown.filter(unknown.str.len_chars() >= SHORTEST_RUN)
    explained = pl.concat([_compounds(long), _slips(long)]) if len(long) else long
    english = (rank <= ENGLISH_RANK).sum().over("row") >= ENGLISH_SHARE * (letters > 0).sum().over("row")
    return english & word.is_in(unknown.implode()) & ~word.is_in(explained.implode())


def _compounds(unknown: pl.Series) -> pl.Series:
    plain = (usage != "proper") & (rank <= COMMON_RANK).fill_null(False)
    parts = look_up(split_runs(unknown)).group_by("row").agg(plain=plain.all(), length=word.str.len_chars().mean())
    return unknown.gather(parts.filter("plain", pl.col("length") >= 3)["row"])


def _slips(unknown: pl.Series) -> pl.Series:
    """Two words are a slip apart when they match once each may lose a letter."""
    return _less_a_letter(unknown).join(_common_less_a_letter(), on="rest", how="semi")["word"]


@cache
def _common_less_a_letter() -> pl.DataFrame:
    return _less_a_letter(lexicon().filter(usage == "ordinary", rank <= COMMON_RANK)["word"])


def _less_a_letter(words: pl.Series) -> pl.DataFrame:
    short_enough = words.to_frame("word").filter(word.str.len_chars() <= 20)
    places = short_enough.with_columns(at=pl.int_ranges(word.str.len_chars() + 1)).explode("at")
    return places.select("word", rest=word.str.head(pl.col("at")) + word.str.slice(pl.col("at") + 1))
