"""Finds an item's tags, which are its hashtags and its catalogue's short fields, and splits tags into words."""

import math
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

PLACEHOLDER = r"<[A-Z][A-Z_]*>"
FIELD_SEPARATOR = " | "

_WORD = r"\w+(?:[-'’&]\w+)*"
# `#with a space` is told from a sentence that opens with a hashtag by its length.
_HASHTAG_IN_LIST = rf"^({_WORD}(?: {_WORD}){{1,3}}[\s,]*$|{_WORD})"
_HASHTAG_IN_PROSE = rf"^({_WORD})"
_CATALOGUE_VALUE = rf"^\s*({_WORD}(?: (?:& )?{_WORD}){{0,2}})\s*$"
_LONGEST_TAG = 80

# Rarer words are mostly names and misspellings, which make wrong splits look likely.
_RAREST_WORD_CENTIBELS = 680
# Any string can be spelled in scraps of one or two letters, so only the commonest of those count as words.
_RAREST_SCRAP_CENTIBELS = 400
# "mom life" costs 100 a letter and "api ary" 190.
_PLAIN_CENTIBELS_PER_LETTER = 135


def extract_tags(texts: pl.Series) -> pl.Series:
    """Each text's distinct tags in their order, in lower case and without the `#`."""
    found = written_tags(texts).select("row", tag=pl.col("tag").str.to_lowercase())
    lists = found.group_by("row").agg(pl.col("tag").unique(maintain_order=True))
    rows = pl.DataFrame({"row": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    return rows.join(lists, on="row", how="left", maintain_order="left")["tag"].fill_null([]).alias("tags")


def written_tags(texts: pl.Series) -> pl.DataFrame:
    """`row`, `tag`: each tag as it was written, in order within its row."""
    rows = pl.DataFrame({"text": texts.cast(pl.String)}).with_row_index("row")
    rows = rows.with_columns(pl.col("text").str.replace_all("＃", "#", literal=True))
    tag = pl.col("tag").str.strip_chars(" \t\r\n,")
    return (
        pl.concat([_hashtags(rows), _catalogue_values(rows)])
        .with_columns(tag)
        .filter(pl.col("tag").str.contains(r"\p{L}"), pl.col("tag").str.len_chars() <= _LONGEST_TAG)
    )


def _hashtags(rows: pl.DataFrame) -> pl.DataFrame:
    text, piece = pl.col("text"), pl.col("piece")
    pieces = (
        rows.filter(text.str.contains("#", literal=True))
        .select("row", in_list=text.str.contains(r"^\s*#"), piece=text.str.split("#").list.slice(1))
        .explode("piece")
        .with_columns(piece.str.strip_chars_end())
    )
    # Capturing is several times slower than matching, and most pieces are one bare word.
    bare = piece.str.contains(r"^\w+$")
    in_list = pl.when(~bare & pl.col("in_list")).then(piece).str.extract(_HASHTAG_IN_LIST)
    in_prose = pl.when(~bare & ~pl.col("in_list")).then(piece).str.extract(_HASHTAG_IN_PROSE)
    return pieces.select("row", tag=pl.coalesce(pl.when(bare).then(piece), in_list, in_prose))


def _catalogue_values(rows: pl.DataFrame) -> pl.DataFrame:
    """The fields after the first that list short values, as `Adventure|Children` or `jazz, soul`."""
    text = pl.col("text")
    values = pl.col("field").str.replace_all("[,;]", "|").str.split("|")
    return (
        rows.filter(text.str.contains(FIELD_SEPARATOR, literal=True))
        .select("row", field=text.str.split(FIELD_SEPARATOR).list.slice(1))
        .explode("field")
        .select("row", tag=values.list.eval(pl.element().str.extract(_CATALOGUE_VALUE)))
        .filter(pl.col("tag").list.drop_nulls().list.len() * 2 > pl.col("tag").list.len())
        .explode("tag")
    )


def split_tags(tags: pl.Series, wary: bool = False) -> pl.Series:
    """Each tag's words, in their own case: `NBAFinals`, `bassfishing` and `funny moments` are two words each.

    A `wary` split leaves a run of letters whole rather than break it into rare words, as names are.
    """
    distinct = tags.cast(pl.String).unique().to_frame("tag")
    word = pl.col("word")
    parts = distinct.with_columns(word=_marked_words(pl.col("tag"))).with_row_index("row").explode("word")
    runs = parts.filter(word.str.contains("^[A-Za-z]{6,}$"))["word"].unique()
    words = (
        parts.select("row", "word")
        .join(_split_runs(runs, wary), on="word", how="left", maintain_order="left_right")
        .group_by("row")
        .agg(word=pl.coalesce("piece", "word"))
    )
    by_tag = distinct.with_row_index("row").join(words, on="row")
    in_order = tags.cast(pl.String).to_frame("tag").join(by_tag, on="tag", how="left", maintain_order="left")
    return in_order["word"].fill_null([])


def word_frequency(word: str) -> float:
    """Its share of English text, or 0 for a word too rare to be known."""
    found = _vocabulary().filter(piece=word)["centibels"]
    return float(10 ** (-found[0] / 100)) if len(found) else 0.0


def _marked_words(tag: pl.Expr) -> pl.Expr:
    """The words that capitals, digits and punctuation set apart."""
    plain = tag.str.contains("^[a-z]+$")
    marked = (
        pl.when(~plain)
        .then(tag)
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        .str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")
        .str.replace_all(r"(\p{L}{2})(\d)", "$1 $2")
        .str.replace_all(r"(\d)(\p{Lu}\p{Ll}|\p{Ll}{4})", "$1 $2")
        .str.extract_all(r"[^\W_]+(?:['’&][^\W_]+)?")
    )
    return pl.when(plain).then(tag.str.split(" ")).otherwise(marked)


def _split_runs(runs: pl.Series, wary: bool) -> pl.DataFrame:
    """`word`, `piece`: the likeliest English words that spell each run of letters, for the runs that are several."""
    if runs.is_empty():
        return pl.DataFrame(schema={"word": pl.String, "piece": pl.String})
    vocabulary, encode = _vocabulary(), _segmenter().encode
    encoded = [encode(run).ids for run in runs.str.to_lowercase().to_list()]
    n_pieces = np.fromiter(map(len, encoded), np.int64)
    pieces = vocabulary[np.fromiter(chain.from_iterable(encoded), np.int64)]
    run = np.repeat(np.arange(len(runs)), n_pieces)
    length, n_letters = pieces["length"].to_numpy(), runs.str.len_bytes().to_numpy()
    before = np.cumsum(length) - length
    start = before - before[np.cumsum(n_pieces) - n_pieces][run]
    # An unknown piece has no length.
    splits = (n_pieces > 1) & (n_letters >= 3 * n_pieces) & (np.bincount(run, length) == n_letters)
    if wary:
        is_last, is_word = start + length == n_letters[run], pieces["piece"].is_in(["a", "i"]).to_numpy()
        stray_letter = (length == 1) & (start > 0) & (is_last | ~is_word)
        splits &= np.bincount(run, stray_letter) == 0
        splits &= np.bincount(run, pieces["centibels"]) <= _PLAIN_CENTIBELS_PER_LETTER * n_letters
    places = pl.DataFrame({"word": runs.gather(run), "start": start, "length": length}).filter(splits[run])
    return places.select("word", piece=pl.col("word").str.slice(pl.col("start"), pl.col("length")))


@cache
def _vocabulary() -> pl.DataFrame:
    """`piece`, `length`, and how many `centibels` its frequency lies below 1. The first stands for any unknown."""
    from wordfreq import get_frequency_list

    words = [
        (word, len(word), centibels)
        for centibels, band in enumerate(get_frequency_list("en", "large")[:_RAREST_WORD_CENTIBELS])
        for word in band
        if word.isascii() and word.isalpha() and (len(word) > 2 or centibels < _RAREST_SCRAP_CENTIBELS)
    ]
    return pl.DataFrame([("<unk>", 0, 5000), *words], ["piece", "length", "centibels"], orient="row")


@cache
def _segmenter() -> Any:
    """A unigram tokenizer over word frequencies is exactly the classic word-break search, and is compiled."""
    from tokenizers import Tokenizer, models

    scores = _vocabulary().select("piece", -pl.col("centibels") * math.log(10) / 100)
    return Tokenizer(models.Unigram(scores.rows(), 0, False)).compile()
