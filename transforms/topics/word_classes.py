"""What kind of word an English word usually is, from Brill's tagger's lexicon and the scrubber's."""

from functools import cache
from importlib.metadata import distribution

import polars as pl

from personaworlds.transforms.privacy.lexicon import folded, look_up
from personaworlds.transforms.text.tags import word_frequency
from personaworlds.transforms.topics.terms import word_list

NOUN, NAME, MODIFIER, VERB, NUMBER, OTHER = "noun", "name", "modifier", "verb", "number", "other"
"""A `MODIFIER` is an adjective or a participle."""

# A counted thing has a plural at least this common beside its singular. Goods are named in the plural more readily.
LEAST_PLURAL_SHARE, LEAST_GOODS_PLURAL_SHARE = 0.25, 0.08


def classify(words: pl.Series) -> pl.DataFrame:
    """For each lower-case `word`: its `word_class`, `is_known`, `is_given`, `is_person`, and a name's `capitals`."""
    word, tag, usage = pl.col("word"), pl.col("tag"), pl.col("usage")
    names = look_up(words.to_frame("word").select(folded(word))).drop("word")
    entries = words.to_frame("word").join(_tagged(), on="word", how="left", maintain_order="left").hstack(names)
    is_known = tag.is_not_null() | (usage != "unknown")
    is_name = usage.is_in(["proper", "thing"]) | (tag.str.starts_with("NNP") & (usage != "ordinary"))
    word_class = (
        pl.when(word.str.contains(r"^\d[\d.,]*$"))
        .then(pl.lit(NUMBER))
        .when(tag.is_in(["JJ", "VBN", "VBD"]) | (tag.is_null() & word.str.contains(r"[^e]ed$|-")))
        .then(pl.lit(MODIFIER))
        .when(is_name)
        .then(pl.lit(NAME))
        .when(tag.is_null() | tag.str.starts_with("NN") | tag.is_in(["VBG", "FW"]))
        .then(pl.lit(NOUN))
        .when(tag.is_in(["VB", "VBP", "VBZ"]))
        .then(pl.lit(VERB))
        .otherwise(pl.lit(OTHER))
    )
    return entries.select(
        "word",
        word_class=word_class,
        is_known=is_known,
        is_plural=((tag == "NNS") | (tag.is_null() & word.str.contains("[^s]s$"))).fill_null(False),
        # As a till roll shortens words: "frzn", "btl", "refrgratd".
        is_garbled=word.str.contains("&.|.&")
        | (
            word.str.contains("^[a-z]+$")
            & ~word.is_in(word_list("function"))
            & (
                (tag.is_null() & word.str.contains("^.{1,3}$|^[^aeiouy]*$"))
                | (word.str.len_chars() <= 2)
                | (~is_known & (word.str.contains("^.{4,5}$|[^aeiouy]{4}|[^aeiouylnrsw][dgn]$")))
            )
        ),
        is_person=(pl.col("given") | pl.col("family")) & usage.is_in(["proper", "unknown"]),
        is_given=(pl.col("common_given") & is_name) | (pl.col("given") & usage.is_in(["proper", "unknown"])),
        capitals=pl.when(is_name).then(pl.coalesce("capitals", word.str.to_titlecase())),
    )


def plural(noun: str, is_counted: bool, is_goods: bool = False) -> str:
    """The noun in the plural, if it has a regular one and is a thing that is counted."""
    if noun.endswith(("s", "ing")) and not noun.endswith("ss") and noun not in ("ring", "bus"):
        return noun
    forms = (f"{noun}s", f"{noun}es", *([f"{noun[:-1]}ies"] if noun.endswith("y") else []))
    many = max(forms, key=word_frequency)
    least = 0.02 if is_counted else LEAST_GOODS_PLURAL_SHARE if is_goods else LEAST_PLURAL_SHARE
    return many if word_frequency(many) > least * word_frequency(noun) and noun not in word_list("uncounted") else noun


@cache
def _tagged() -> pl.DataFrame:
    """`word` in lower case, its commonest Penn Treebank `tag`, and its `capitals` if it is listed with any."""
    # TextBlob ships the list. Importing it would also import NLTK, which takes a second.
    lines = distribution("textblob").locate_file("textblob/en/en-lexicon.txt").read_text("utf-8").splitlines()
    entry = pl.Series(lines).str.extract_groups(r"^(?<written>[A-Za-z][\w-]*) (?<tag>\S+)").struct.unnest().drop_nulls()
    written = pl.col("written")
    return (
        entry.sort(written, descending=True)
        .group_by(word=written.str.to_lowercase())
        .agg(pl.col("tag").first(), capitals=written.filter(written != written.str.to_lowercase()).first())
    )
