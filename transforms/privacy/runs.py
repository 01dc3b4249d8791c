"""Splits hashtags and other words run together. Unlike the splitter for topics, this one knows rare names."""

from functools import cache
from typing import Any

import polars as pl

from personaworlds.transforms.privacy.lexicon import entries_near, folded, lexicon, word_lists

PIECE = r"(?:(?:Mc|O) )?\p{Lu}+[\p{Ll}\p{M}]*|[\p{L}\p{M}--\p{Lu}]+|\d+"
SHORTEST_RUN = 6

# A word costs ten times the logarithm of its rank, rounded so that sums are exact and ties fall one way.
# A listed word costs no more than a word of this rank, and an unexplained letter more than any word.
NAME_RANK = 30_000
WORD_COST, LETTER_COST = 20, 140
# Any string can be spelled in words of two letters, so only the commonest count.
SHORT_WORD_RANK = 300


def split_runs(runs: pl.Series) -> pl.DataFrame:
    """`row`, `part`, `word` (folded), in order. Capitals and digits separate parts, and a part may be several words."""
    written = pl.col("written")
    parts = (
        runs.str.replace_all(r"\p{Lu}\p{Ll}", " $0")
        .str.extract_all(PIECE)
        .to_frame("written")
        .with_row_index("row")
        .with_columns(alone=written.list.len() == 1)
        .explode("written")
        .drop_nulls()
        .with_row_index("part")
    )
    # Where someone took the trouble to write #JaneQuackenbush, the capitals are the word breaks.
    distinct = parts.select("written", "alone").unique()
    distinct = distinct.with_columns(
        word=folded(written.str.replace(" ", "", literal=True)),
        breakable=pl.col("alone") | ~written.str.contains(r"\p{Lu}\p{Ll}"),
    )
    word = pl.col("word")
    unknown = distinct.filter("breakable", word.str.contains(f"^[a-z]{{{SHORTEST_RUN},80}}$"))
    unknown = unknown.join(entries_near(unknown["word"]), on="word", how="anti")
    broken = unknown.select("written", "alone", words=_likeliest_words(unknown["word"]))
    distinct = distinct.join(broken, on=["written", "alone"], how="left")
    distinct = distinct.select("written", "alone", word=pl.coalesce("words", "word").str.split(" "))
    words = parts.join(distinct, on=["written", "alone"], how="left", maintain_order="left")
    return words.select("row", "part", "word").explode("word")


def _likeliest_words(runs: pl.Series) -> pl.Series:
    if runs.is_empty():
        return runs
    tokenize = _segmenter().tokenize
    return pl.Series([" ".join(tokenize(run)) for run in runs.to_list()], dtype=pl.String)


@cache
def _segmenter() -> Any:
    """A unigram tokenizer finds the cheapest words that spell a string."""
    from tokenizers import Tokenizer, models

    word, rank = pl.col("word"), pl.col("rank")
    listed = pl.col("given") | pl.col("family")
    known = lexicon().select("word", rank=pl.min_horizontal(rank, pl.when(listed | rank.is_null()).then(NAME_RANK)))
    entries = pl.Series("word", [entry for entries in word_lists("sensitive.txt").values() for entry in entries])
    sensitive = entries.str.extract_all("[a-z]+").explode().to_frame().with_columns(rank=float(NAME_RANK))
    costs = (
        pl.concat([known, sensitive])
        .filter(word.str.contains("^[a-z]{3,}$") | (word.str.contains("^[a-z]{2}$") & (rank < SHORT_WORD_RANK)))
        .group_by("word")
        .agg(score=-(WORD_COST + 10 * rank.min().log()).round())
        .sort("word")
    )
    letters = [(letter, -float(LETTER_COST)) for letter in "abcdefghijklmnopqrstuvwxyz"]
    return Tokenizer(models.Unigram([("<unk>", -1000.0), *letters, *costs.rows()], 0, False)).compile()
