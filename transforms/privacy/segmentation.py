"""Segments hashtags and other run-together words with the scrubber's vocabulary, which has rare names."""

from functools import cache
from string import ascii_lowercase

import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.transforms.privacy.lexicon import folded, lexicon, lexicon_subset, word_lists
from personaworlds.transforms.text.segmenter import SHORTEST_RUN, Segmenter, split_at_boundaries

# Splits at every digit and capitalized word, but leaves `McDonald` and `ONeill` whole.
BOUNDARIES = (r"()(\p{Lu}\p{Ll})",)
PART = r"(?:(?:Mc|O) )?\p{Lu}+[\p{Ll}\p{M}]*|[\p{L}\p{M}--\p{Lu}]+|\d+"

# A word costs `WORD_COST` plus ten times the log of its rank, rounded so that sums are exact and ties fall one way.
# A name or an unranked word costs no more than a word of `NAME_RANK`, and a stray letter more than any word.
NAME_RANK = 30_000
WORD_COST, LETTER_COST = 20, 140
# Any string can be spelled in words of two letters, so only the commonest count.
SHORT_WORD_RANK = 300


def split_runs(runs: pl.Series) -> pl.DataFrame:
    """Splits runs into `row`, `part`, `word` (folded). Capitals and digits separate parts, each of 1 or more words."""
    written = pl.col("written")
    parts = (
        runs.to_frame("written")
        .select(written=split_at_boundaries(written, BOUNDARIES, PART))
        .with_row_index("row")
        .with_columns(alone=written.list.len() == 1)
        .explode("written")
        .drop_nulls()
        .with_row_index("part")
    )
    # In #JaneQuackenbush the capitals are the word boundaries, so its parts are not segmented further.
    distinct = parts.select("written", "alone").unique()
    distinct = distinct.with_columns(
        word=folded(written.str.replace(" ", "", literal=True)),
        breakable=pl.col("alone") | ~written.str.contains(r"\p{Lu}\p{Ll}"),
    )
    word = pl.col("word")
    unknown = distinct.filter("breakable", word.str.contains(f"^[a-z]{{{SHORTEST_RUN},80}}$"))
    unknown = unknown.join(lexicon_subset(unknown["word"]), on="word", how="anti")
    broken = unknown.select("written", "alone", words=_likeliest_words(unknown["word"]))
    distinct = distinct.join(broken, on=["written", "alone"], how="left")
    distinct = distinct.select("written", "alone", word=pl.coalesce("words", "word").str.split(" "))
    words = parts.join(distinct, on=["written", "alone"], how="left", maintain_order="left")
    return words.select("row", "part", "word").explode("word")


def _likeliest_words(runs: pl.Series) -> pl.Series:
    if runs.is_empty():
        return runs
    words = _segmenter().segment(runs).group_by("run", maintain_order=True).agg("word")
    return words["word"].list.join(" ")


@cache
def _segmenter() -> Segmenter:
    return Segmenter(_vocabulary())


@derived
def _vocabulary() -> pl.DataFrame:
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
    letters = pl.DataFrame({"word": list(ascii_lowercase), "score": -float(LETTER_COST)})
    return pl.concat([letters, costs])
