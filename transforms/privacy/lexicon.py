"""The scrubber's lexicon: whether a word is listed as a name, how common it is, and how it is usually capitalized."""

import importlib
import pkgutil
import re
from collections.abc import Collection
from functools import cache

import polars as pl

from personaworlds.schemas.package_data import derived, read_text

# These Faker locales list only common names, so a word in them is a likely name even when it has another meaning.
COMMON_NAME_LOCALES = ("en_US", "en_GB")

USAGE = pl.Enum(["ordinary", "either", "thing", "proper", "unknown"])
"""`ordinary` words are mostly in lower case, and `either` ones often have a capital (mark, rose). Of those that mostly
have one, a `thing` is known as no person (Monday, Spain, Sony), and the rest are `proper`."""


def folded(word: pl.Expr) -> pl.Expr:
    """The word in lower case, without accents, apostrophes or styled letters: "O'Néill" becomes "oneill"."""
    return word.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\p{M}'’]", "")


@cache
def word_lists(file_name: str) -> dict[str, list[str]]:
    """The words under each `[heading]` of a file in `words/`."""
    text = read_text(__package__, f"words/{file_name}")
    _, *parts = re.split(r"(?m)^\[(\w+)\]$", re.sub(r"(?m)^#.*", "", text))
    return {heading: words.split() for heading, words in zip(parts[::2], parts[1::2], strict=True)}


@derived
def lexicon() -> pl.DataFrame:
    """`word` (folded, sorted), `usage`, `rank` (1 for the commonest word, or null), and the flags of `listed_names`."""
    classes = _usages("classes.txt")
    # Estimates ranks: each usage's words are listed by frequency, and spread about evenly over the whole vocabulary.
    ranks = classes.select("word", rank=(pl.int_range(1, pl.len() + 1) / pl.len()).over("usage") * pl.len())
    usages = pl.concat([classes, _usages("corrections.txt")]).unique("word", keep="last")
    entries = usages.join(ranks, on="word", how="left").join(listed_names(), on="word", how="full", coalesce=True)
    return _fill_unknown(entries).sort("word").rechunk()


def look_up(words: pl.DataFrame) -> pl.DataFrame:
    """Adds the lexicon's columns for the folded `word`, keeping the order."""
    return _fill_unknown(words.join(lexicon_subset(words["word"]), on="word", how="left", maintain_order="left"))


def lexicon_subset(words: pl.Series) -> pl.DataFrame:
    """The lexicon's rows for these words, and maybe a few more. A join with all of it would rehash it each time."""
    places = lexicon()["word"].search_sorted(words.unique()).unique()
    return lexicon()[places.filter(places < len(lexicon()))]


def _usages(file_name: str) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({"word": words}).with_columns(usage=pl.lit(usage, USAGE))
        for usage, words in word_lists(file_name).items()
    )


def _fill_unknown(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.with_columns(pl.col("usage").fill_null("unknown"), pl.col(pl.Boolean).fill_null(False))


@derived
def listed_names() -> pl.DataFrame:
    """`word`, `given`, `family`, `common_given`, `common_family`, `english`: the names in all of Faker's locales."""
    from faker.providers import person

    lists = [
        (locale, "first" in attribute, [name for name in names if isinstance(name, str)])
        for _, locale, _ in pkgutil.iter_modules(person.__path__)
        for attribute, names in vars(importlib.import_module(f"{person.__name__}.{locale}").Provider).items()
        if re.search("(first|last)_(romanized_)?names", attribute) and isinstance(names, Collection)
    ]
    lists += [("", heading == "given", names) for heading, names in word_lists("names.txt").items()]
    given, common = pl.col("given"), pl.col("locale").is_in([*COMMON_NAME_LOCALES, ""])
    return (
        pl.DataFrame(lists, {"locale": pl.String, "given": pl.Boolean, "word": pl.List(pl.String)}, orient="row")
        .explode("word")
        .with_columns(folded(pl.col("word")))
        .filter(pl.col("word").str.contains(r"^\p{L}{2,}$"))
        .group_by("word")
        .agg(
            given=given.any(),
            family=(~given).any(),
            common_given=(given & common).any(),
            common_family=(~given & common).any(),
            english=pl.col("locale").str.starts_with("en").any(),
        )
    )
