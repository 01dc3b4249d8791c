"""Flags an item whose own words are about health, sexuality, religion, politics or hardship."""

from functools import cache

import polars as pl

from personaworlds.transforms.privacy.hashtag_index import HashtagIndex
from personaworlds.transforms.privacy.lexicon import word_lists
from personaworlds.transforms.privacy.segmentation import split_runs

# An entry this long is not inside a hashtag by accident, as "sex" is in #Essex, so it needs no word breaks around it.
UNMISTAKABLE_LETTERS = 10


def is_sensitive(texts: pl.Series) -> pl.Series:
    """Whether each text has a word or a hashtag that matches `sensitive.txt`. False for nulls."""
    return sensitive_items(HashtagIndex(texts))


def sensitive_items(items: HashtagIndex) -> pl.Series:
    by_words = items.plain_rows.filter(_has_entry(items.texts.gather(items.plain_rows)))
    rows = pl.concat([by_words, items.rows_with(_sensitive_hashtags(items.hashtags))])
    return pl.repeat(False, len(items.texts), eager=True).scatter(rows, True).alias("sensitive")


def _sensitive_hashtags(hashtags: pl.Series) -> pl.Series:
    stems = sorted({entry.replace(" ", "") for entry in _entries(harmless=False)})
    letters = hashtags.str.to_lowercase().str.replace_all("_", "", literal=True)
    has_stem = letters.str.contains_any(stems)
    hashtags, letters = hashtags.filter(has_stem), letters.filter(has_stem)
    if hashtags.is_empty():
        return hashtags
    without_harmless = letters.str.replace_many([entry.replace(" ", "") for entry in _entries(harmless=True)], [" "])
    unmistakable = without_harmless.str.contains_any([stem for stem in stems if len(stem) >= UNMISTAKABLE_LETTERS])
    words = split_runs(hashtags).group_by("row").agg("word").sort("row")["word"]
    as_words = _has_entry(words.list.join(" ")) | _has_entry(hashtags)
    return hashtags.filter(unmistakable | (as_words & without_harmless.str.contains_any(stems)))


def _has_entry(texts: pl.Series) -> pl.Series:
    spaced = " " + texts.str.to_lowercase().str.replace_all(r"[\W_]+", " ") + " "
    return spaced.str.replace_many(_entries(harmless=True), [" "]).str.contains_any(_entries(harmless=False))


@cache
def _entries(harmless: bool) -> list[str]:
    """Every form of each entry in `sensitive.txt`, with a space wherever a word boundary is required."""
    lists = [words for heading, words in word_lists("sensitive.txt").items() if (heading == "harmless") == harmless]
    spellings = {entry.replace("_", joint) for words in lists for entry in words for joint in (" ", "")}
    forms = {f" {entry[:-1]}" if "*" in entry else f" {entry}{end} " for entry in spellings for end in ("", "s")}
    return sorted(forms)
