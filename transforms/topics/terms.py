"""An item's terms: its tags, phrases, decade and categories. Hashtags, titles, prose and fields are read alike."""

from collections.abc import Collection
from enum import StrEnum
from functools import cache

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.privacy.derived_text import is_safe_to_respell
from personaworlds.transforms.text.placeholders import PLACEHOLDER
from personaworlds.transforms.text.spacing import space_words
from personaworlds.transforms.text.tags import HASH_SIGNS, split_tags
from personaworlds.transforms.topics.kinds import ItemKind

# A text says what it is about early, and these bound the cost of a very long one.
MOST_CHARACTERS, MOST_TAGS = 200, 40
# "Lord of the Rings" fits.
LONGEST_PHRASE = 4

_NOT_PROSE = rf"{PLACEHOLDER}|[{HASH_SIGNS}@][\w-]+|https?://\S+"
_ONLY_HASHTAGS = r"^\s*(?:#[^\s#]+(?: [^\s#]+){0,3}\s*)+$"
_TOKEN = r"(?:\p{Lu}\.){2,}|\w+(?:[-'’&]\w+)*|[^\w\s]+"
_TITLE = r"^([^|(#]+)"
# A sentence in a field of its own, which tells of other things than the one that is sold.
_DESCRIPTION = r" \| [^|\s]+(?: [^|\s]+){5,}"
_YEAR = r"[(|] ?((?:18|19|20)\d)\d(?:[-–]\d*)?(?:\)| \||$)"


class Source(StrEnum):
    """Where a term comes from."""

    TAG = "tag"
    """A hashtag, or a short value in a catalogue's field."""
    PHRASE = "phrase"
    DECADE = "decade"
    """Of a year that is given as `(1995)`, or in a field."""
    TITLE = "title"
    """The whole name of a work."""
    CATEGORY = "category"
    """The owner's, from a column of categories."""


@cache
def word_list(name: str) -> list[str]:
    return read_toml(__package__, "vocabulary.toml")[name].split()


def as_term(written: pl.Expr) -> pl.Expr:
    """One spelling for `#SciFi` and `sci-fi`, and for `cake stand` and `#CakeStands`."""
    term = written.str.to_lowercase().str.replace_many([" ", "_", ".", "-", "'", "’"], [""])
    # A rough singular, which only has to treat both numbers alike.
    return term.str.replace(r"(\w{3})ie?s?$", "${1}y").str.replace(r"(x|[cs]h|ss|\w\wo)es?$|(\w\w[^s])s$", "$1$2")


def given_terms(items: pl.DataFrame, kind: ItemKind) -> pl.DataFrame:
    """`row`, `form`, `term`, `source`: the terms that need no finding in prose."""
    form, rows = pl.col("form"), items.with_row_index("row")
    tags = rows.select("row", form=pl.col("tags").cast(pl.List(pl.String)).list.head(MOST_TAGS)).explode("form")
    generic = pl.select(as_term(pl.lit(pl.Series(word_list("generic"))))).to_series().implode()
    terms = tags.select(form.unique()).with_columns(term=as_term(form)).filter(~pl.col("term").is_in(generic))
    given = [tags.join(terms, on="form", maintain_order="left").with_columns(source=pl.lit(Source.TAG.value))]
    others = {Source.DECADE: rows.select("row", form=pl.col("text").str.extract(_YEAR) + "0s")}
    if kind.titles:
        others[Source.TITLE] = rows.select("row", form=pl.col("text").str.extract(_TITLE).str.strip_chars())
    if "categories" in items:
        # A path also puts its item in each category above the last.
        steps = rows.select("row", form="categories").explode("form").with_columns(form.str.split(" > "))
        steps = steps.with_columns(depth=pl.int_ranges(1, form.list.len() + 1)).explode("depth").drop_nulls()
        others[Source.CATEGORY] = steps.select("row", form.list.head("depth").list.join(" > "))
    for source, found in others.items():
        given.append(
            found.drop_nulls().with_columns(term=f"{source}:" + form.str.to_lowercase(), source=pl.lit(source.value))
        )
    return _publishable(pl.concat(given))


def tokens_of(
    items: pl.DataFrame, unknown_tags: pl.DataFrame, kind: ItemKind, function_words: Collection[str]
) -> pl.DataFrame:
    """`row`, `word`, `in_tag`, `is_break`, `is_function`, in order. A tag too rare to be a term counts by its words."""
    text, word = pl.col("text"), pl.col("word")
    texts = (
        items.select((text.str.replace_all(_DESCRIPTION, "") if kind.things else text).str.head(MOST_CHARACTERS))
        .with_row_index("row")
        .filter(~text.str.contains(_ONLY_HASHTAGS))
    )
    texts = texts.with_columns(text=space_words(texts["text"].str.replace_all(_NOT_PROSE, " ; ")) + " ;")
    prose = texts.select(
        "row",
        word=text.str.extract_all(_TOKEN),
        in_tag=False,
        shouts=4 * text.str.count_matches(r"\p{Ll}") < text.str.count_matches(r"\p{Lu}"),
    )
    split = split_tags(space_words(unknown_tags["form"]), cautious=True)
    tags = unknown_tags.select("row", word=pl.lit(split).list.concat(pl.lit(";")), in_tag=True, shouts=False)
    # "US" and "IT" are names, where capitals mean anything.
    is_acronym = word.str.contains(r"^\p{Lu}{2,}$") & ~pl.col("shouts")
    plain = word.str.to_lowercase().str.replace(r"['’](s|t|m|d|re|ve|ll)$", "")
    return (
        pl.concat([prose, tags])
        .explode("word")
        .drop_nulls()
        .select(
            *("row", "word", "in_tag", "shouts"),
            is_break=~word.str.contains(r"^\w|^&$"),
            is_function=plain.is_in([*word_list("function"), *function_words, "&"]) & ~is_acronym,
        )
    )


def phrase_terms(tokens: pl.DataFrame) -> pl.DataFrame:
    """`row`, `form`, `term`, and the `first` and `last` token: every run of words that could be a phrase."""
    is_break, is_function = tokens["is_break"].to_numpy(), tokens["is_function"].to_numpy()
    first = np.flatnonzero(~is_break & ~is_function & tokens["word"].str.contains(r"^\p{L}|^\d\p{L}$").to_numpy())
    form, phrases = tokens["word"].gather(first), []
    for length in range(LONGEST_PHRASE):
        found = pl.DataFrame({"row": tokens["row"].gather(first), "form": form, "first": first, "last": first + length})
        phrases.append(found.filter(~is_function[first + length]))
        goes_on = ~is_break[first + length + 1]
        first = first[goes_on]
        form = form.filter(goes_on) + " " + tokens["word"].gather(first + length + 1)
    return _publishable(pl.concat(phrases).with_columns(term=as_term(pl.col("form"))))


def _publishable(found: pl.DataFrame) -> pl.DataFrame:
    """Without the rows whose `form` or `term` would pass for a contact detail. Every label is made from the rest."""
    return found.filter(is_safe_to_respell(found["form"]) & is_safe_to_respell(found["term"]))


def incidence(found: pl.DataFrame, terms: pl.Series, n_items: int) -> sparse.csr_array:
    """Items by the distinct `terms`, with a 1 where `found` has that `row` and `term`."""
    places = found.select("row", "term").join(terms.to_frame("term").with_row_index("column"), on="term")
    entries = np.ones(len(places), np.float32), (places["row"].to_numpy(), places["column"].to_numpy())
    matrix = sparse.csr_array(entries, shape=(n_items, len(terms)))
    matrix.data[:] = 1
    return matrix
