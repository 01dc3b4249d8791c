"""Finds an item's tags, which are its hashtags and its catalogue's short fields, and splits tags into words."""

import math
import re
from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.transforms.text.segmenter import SHORTEST_RUN, Segmenter, split_at_boundaries

WIDE_HASH_SIGN = "＃"
HASH_SIGNS = f"#{WIDE_HASH_SIGN}"
HASHTAG = rf"[{HASH_SIGNS}]\w+"
FIELD_SEPARATOR = " | "

# An item's tag may go on past the end of `HASHTAG`, as `#sci-fi` and `#r&b` do.
_WORD = r"\w+(?:[-'’&]\w+)*"
# In a list of hashtags, a tag may have up to four words (`#with a space`). Anything longer is taken as a sentence.
_HASHTAG_IN_LIST = rf"^({_WORD}(?: {_WORD}){{1,3}}[\s,]*$|{_WORD})"
_HASHTAG_IN_PROSE = rf"^({_WORD})"
_CATALOGUE_VALUE = rf"^\s*({_WORD}(?: (?:& )?{_WORD}){{0,2}})\s*$"
_LONGEST_TAG = 80

# Rarer words are mostly names and misspellings, which make wrong splits look likely.
_RAREST_WORD_CENTIBELS = 680
# Any string can be spelled in words of one or two letters, so only the commonest of those count.
_RAREST_SHORT_WORD_CENTIBELS = 400
# The most that a cautious split may cost: "mom life" costs 100 a letter and "api ary" 190.
_CAUTIOUS_CENTIBELS_PER_LETTER = 135

# Leaves `NBAs`, `F1` and `3d` whole.
_BOUNDARIES = (r"(\p{Ll})(\p{Lu})", r"(\p{Lu})(\p{Lu}\p{Ll}{2})", r"(\p{L}{2})(\d)", r"(\d)(\p{Lu}\p{Ll}|\p{Ll}{4})")
_PART = r"[^\W_]+(?:['’&][^\W_]+)?"


def hashtags(text: str) -> list[str]:
    """Each match of `HASHTAG`, as written but without its sign."""
    return [hashtag[1:] for hashtag in re.findall(HASHTAG, text)]


def lowercase_hashtags_expr(text: pl.Expr) -> pl.Expr:
    """`hashtags` in lower case: the `tags` of a generated post."""
    return text.str.extract_all(HASHTAG).list.eval(pl.element().str.slice(1).str.to_lowercase())


def extract_tags(texts: pl.Series) -> pl.Series:
    """Each text's distinct tags in their order, in lower case and without the `#`."""
    found = written_tags(texts).select("row", tag=pl.col("tag").str.to_lowercase())
    lists = found.group_by("row").agg(pl.col("tag").unique(maintain_order=True))
    rows = pl.DataFrame({"row": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    return rows.join(lists, on="row", how="left", maintain_order="left")["tag"].fill_null([]).alias("tags")


def written_tags(texts: pl.Series) -> pl.DataFrame:
    """`row`, `tag`: each tag as it was written, in order within its row."""
    rows = pl.DataFrame({"text": texts.cast(pl.String)}).with_row_index("row")
    rows = rows.with_columns(pl.col("text").str.replace_all(WIDE_HASH_SIGN, "#", literal=True))
    tag = pl.col("tag")
    tags = pl.concat([_hashtag_values(rows), _catalogue_values(rows)]).with_columns(tag.str.strip_chars(" \t\r\n,"))
    return tags.filter(tag.str.contains(r"\p{L}"), tag.str.len_chars() <= _LONGEST_TAG)


def _hashtag_values(rows: pl.DataFrame) -> pl.DataFrame:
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
    """`row`, `tag`: the values in list-like fields after the first, as `Adventure|Children` or `jazz, soul`."""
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


def split_tags(tags: pl.Series, cautious: bool = False) -> pl.Series:
    """Each tag's words, in their own case: `NBAFinals`, `bassfishing` and `funny moments` are two words each.

    A `cautious` split leaves a run of letters whole rather than break it into rare words, which would split names.
    """
    rows, word = tags.cast(pl.String).to_frame("tag"), pl.col("word")
    parts = rows.unique().with_columns(word=split_at_boundaries(pl.col("tag"), _BOUNDARIES, _PART)).explode("word")
    runs = parts.filter(word.str.contains(f"^[A-Za-z]{{{SHORTEST_RUN},}}$"))["word"].unique()
    pieces = parts.join(_split_runs(runs, cautious), on="word", how="left", maintain_order="left_right")
    by_tag = pieces.group_by("tag").agg(word=pl.coalesce("piece", "word"))
    return rows.join(by_tag, on="tag", how="left", maintain_order="left")["word"].fill_null([])


def _split_runs(runs: pl.Series, cautious: bool) -> pl.DataFrame:
    """`word` (a run of letters), `piece`: the likeliest English words that spell it. Unsplit runs are left out."""
    if runs.is_empty():
        return pl.DataFrame(schema={"word": pl.String, "piece": pl.String})
    pieces = _segmenter().segment(runs.str.to_lowercase())
    run, length = pieces["run"].to_numpy(), pieces["length"].fill_null(0).to_numpy()
    n_pieces, n_letters = np.bincount(run), runs.str.len_bytes().to_numpy()
    before = np.cumsum(length) - length
    start = before - before[np.cumsum(n_pieces) - n_pieces][run]
    all_known = np.bincount(run, length) == n_letters
    splits = all_known & (n_pieces > 1) & (n_letters >= 3 * n_pieces)
    if cautious:
        is_last, is_word = start + length == n_letters[run], pieces["word"].is_in(["a", "i"], nulls_equal=True)
        stray_letter = (length == 1) & (start > 0) & (is_last | ~is_word.to_numpy())
        splits &= np.bincount(run, stray_letter) == 0
        splits &= np.bincount(run, pieces["centibels"].fill_null(0)) <= _CAUTIOUS_CENTIBELS_PER_LETTER * n_letters
    spans = pl.DataFrame({"word": runs.gather(run), "start": start, "length": length}).filter(splits[run])
    return spans.select("word", piece=pl.col("word").str.slice(pl.col("start"), pl.col("length")))


@derived
def _vocabulary() -> pl.DataFrame:
    """English `word`s with their `length` and rarity in `centibels`, which is -100 * log10(frequency)."""
    from wordfreq import get_frequency_list

    words = [
        (word, len(word), centibels)
        for centibels, band in enumerate(get_frequency_list("en", "large")[:_RAREST_WORD_CENTIBELS])
        for word in band
        if word.isascii() and word.isalpha() and (len(word) > 2 or centibels < _RAREST_SHORT_WORD_CENTIBELS)
    ]
    return pl.DataFrame(words, ["word", "length", "centibels"], orient="row")


@cache
def _segmenter() -> Segmenter:
    return Segmenter(_vocabulary().with_columns(score=-pl.col("centibels") * math.log(10) / 100))
