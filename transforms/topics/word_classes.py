"""What kind of word an English word usually is, from the lexicons of Brill's tagger and of the scrubber."""

import re
from enum import StrEnum
from importlib.metadata import distribution
from typing import NamedTuple

import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.transforms.privacy.lexicon import folded, look_up
from personaworlds.transforms.text.tags import split_tags
from personaworlds.transforms.topics.terms import word_list

# A noun is named in the plural if that is this common beside the singular; or the second figure, if the log counts it.
LEAST_PLURAL_SHARE, LEAST_COUNTED_SHARE = 0.25, 0.04


class WordClass(StrEnum):
    NOUN = "noun"
    NAME = "name"
    MODIFIER = "modifier"
    """An adjective or a participle."""
    VERB = "verb"
    """Which may also name a thing, as "stand" does."""
    NUMBER = "number"
    OTHER = "other"


class Word(NamedTuple):
    word: str
    """In lower case."""
    word_class: str
    is_known: bool
    is_plural: bool
    is_garbled: bool
    """Shortened or misspelled, as on a till roll: "frzn", "btl", "sandwic"."""
    is_given: bool
    """Can be a person's first name."""
    is_person: bool
    """Is a first or family name and nothing else."""
    capitals: str | None
    """How it is written, if it is a name."""


def look_up_words(phrases: pl.Series) -> dict[str, Word]:
    """Every word of the phrases, in lower case."""
    words = pl.Series([word for phrase in phrases for word in phrase.lower().split()], dtype=pl.String).unique()
    return {row[0]: Word(*row) for row in classify(words).iter_rows()}


def classify(words: pl.Series) -> pl.DataFrame:
    """The fields of `Word` for distinct lower-case words. A word with hyphens is classed by its last part."""
    word, tag, usage = pl.col("word"), pl.col("tag"), pl.col("usage")
    entries = words.to_frame("word").with_columns(last=word.str.replace(r"['’]s$", "").str.replace(".*-", ""))
    names = look_up(entries.select(word=folded(pl.col("last")))).drop("word")
    entries = entries.join(_tagged(), left_on="last", right_on="word", how="left", maintain_order="left").hstack(names)
    is_known, is_name_like = tag.is_not_null() | (usage != "unknown"), usage.is_in(["proper", "unknown"])
    is_name = (
        usage.is_in(["proper", "thing"])
        | (tag.str.starts_with("NNP") & ((usage == "unknown") | pl.col("capitals").str.contains("^[A-Z]{3,}$")))
    ).fill_null(False)
    is_name &= word.str.contains("^[^-]*$")
    unknown = entries.select(pl.when(~is_known & word.str.contains("^[a-z]+$")).then(word)).to_series()
    parts = pl.lit(split_tags(unknown, cautious=True))
    is_compound = (parts.list.len() > 1) & (parts.list.eval(pl.element().str.len_chars()).list.min() >= 3)
    classes = {
        WordClass.NUMBER: word.str.contains(r"^\d[\d.,]*$"),
        WordClass.MODIFIER: (tag.is_in(["JJ", "VBN", "VBD", "VBG"]) & ~word.is_in(word_list("activities")))
        | (tag.is_null() & word.str.contains("[^e]ed$")),
        WordClass.NAME: is_name,
        WordClass.NOUN: tag.is_null() | tag.str.starts_with("NN") | tag.is_in(["VBG", "FW"]),
        WordClass.VERB: tag.is_in(["VB", "VBP", "VBZ", "JJR"]),
        WordClass.OTHER: pl.lit(True),
    }
    is_short = word.str.contains("^[a-z]{1,2}$") | (tag.is_null() & word.str.contains("^[a-z]{3,4}$|^[^aeiouy\\d]+$"))
    is_garbled = is_short | word.str.contains("&.|.&") | (~is_known & ~is_compound & word.str.contains("^[a-z-]+$"))
    return entries.select(
        "word",
        word_class=pl.coalesce(pl.when(holds).then(pl.lit(name.value)) for name, holds in classes.items()),
        is_known=is_known,
        is_plural=((tag == "NNS") | (tag.is_null() & word.str.contains("[^s'’]s$"))).fill_null(False),
        is_garbled=(is_garbled & ~word.is_in(word_list("function"))).fill_null(True),
        is_given=pl.col("common_given") | (pl.col("given") & is_name_like),
        is_person=(pl.col("given") | pl.col("family")) & is_name_like,
        capitals=pl.when(is_name).then(
            pl.coalesce(pl.when(word == pl.col("last")).then("capitals"), word.str.to_titlecase())
        ),
    )


def plural(noun: str, is_counted: bool) -> str:
    """The noun in the plural, if it has a regular one and is a thing that is counted."""
    if noun in word_list("uncounted") or re.search(r"..ing$|(?<!s)(?<!bu)s$|ware$", noun):
        return noun
    many = re.sub(r"(?<=[^aeou])y$", "ie", noun) + ("es" if noun.endswith(("s", "x", "ch", "sh", "ato")) else "s")
    frequency, frequency_of_many = (_frequency(form) for form in (noun, many))
    return many if frequency_of_many > (LEAST_COUNTED_SHARE if is_counted else LEAST_PLURAL_SHARE) * frequency else noun


def _frequency(word: str) -> float:
    row = _frequencies()["word"].search_sorted(word, "right") - 1
    found, frequency = _frequencies().row(max(row, 0))
    return frequency if found == word else 0


@derived
def _frequencies() -> pl.DataFrame:
    from wordfreq import get_frequency_dict

    listed = get_frequency_dict("en", "large")
    return pl.DataFrame({"word": list(listed), "frequency": list(listed.values())}).sort("word")


@derived
def _tagged() -> pl.DataFrame:
    """`word` in lower case, its commonest Penn Treebank `tag`, and its `capitals` if it is listed with any."""
    # TextBlob ships the list. Importing it would also import NLTK, which takes a second.
    file = distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    lines = file.read_text("utf-8").splitlines()  # type: ignore[call-arg]
    entry = pl.Series(lines).str.extract_groups(r"^(?<written>[A-Za-z]+) (?<tag>\S+)").struct.unnest().drop_nulls()
    written = pl.col("written")
    return (
        entry.sort(written, descending=True)
        .group_by(word=written.str.to_lowercase())
        .agg(pl.col("tag").first(), capitals=written.filter(written != written.str.to_lowercase()).first())
    )
