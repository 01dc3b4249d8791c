"""The terms that recur in a sample of items, each with the name that it would give a topic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl
from scipy import sparse

from personaworlds.transforms.text.languages import ENGLISH, function_words
from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.naming import name_terms
from personaworlds.transforms.topics.phrases import describe_phrases
from personaworlds.transforms.topics.terms import Source, given_terms, incidence, phrase_terms, tokens_of

# An owner's category is a topic from this many items, however large the catalogue.
LEAST_CATEGORY_ITEMS = 2
# A term that is a tag on this share of its items counts as a tag, though others have it in their prose.
TAGGED_SHARE = 0.25
# A tag on this share of all works is a genre.
GENRE_SHARE = 0.04


@dataclass(frozen=True)
class Vocabulary:
    terms: pl.DataFrame
    """In order of `term`: `n` (its items), `source`, and `naming.NAMES`, which are null for a fragment."""
    matrix: sparse.csc_array
    """Items by terms."""
    compounds: pl.DataFrame
    """`term`, `compound`: an item with the compound is not the thing that the term names."""

    @classmethod
    def of(cls, items: pl.DataFrame, audience: Audience, kind: ItemKind, languages: list[str], min_items: int) -> Self:
        """`languages` are those of the texts, the commonest first."""
        source, term, n_items = pl.col("source"), pl.col("term"), pl.col("row").n_unique()
        least = (
            pl.when(source == Source.CATEGORY)
            .then(LEAST_CATEGORY_ITEMS)
            .when(source == Source.TITLE)
            .then(1)
            .otherwise(min_items)
        )
        given = given_terms(items, kind)
        if _has_genres(given, len(items)):
            given = given.filter(source != Source.TITLE)
        rare_tags = given.filter(pl.len().over("term") < min_items, source == Source.TAG)
        tokens = tokens_of(items, rare_tags, kind, function_words(languages))
        found = phrase_terms(tokens).filter(
            (pl.len().over("term") >= min_items) | term.is_in(given["term"].unique().implode())
        )
        uses = pl.concat([given, found.select("row", "form", "term", source=pl.lit(Source.PHRASE.value))])
        is_given = source != Source.PHRASE
        terms = (
            uses.with_columns(
                text=items["text"].rank("dense").gather(uses["row"]), n_users=items["n_users"].gather(uses["row"])
            )
            .group_by("term")
            .agg(
                pl.col("n_users").max(),
                n=n_items,
                n_texts=pl.col("text").n_unique(),
                source=source.filter(is_given).first(),
                n_given=is_given.sum(),
                given_form=pl.col("form").filter(is_given).mode().max(),
            )
            .with_columns(
                source=pl.when(pl.col("n_given") >= TAGGED_SHARE * pl.col("n"))
                .then(source)
                .otherwise(pl.lit(Source.PHRASE.value))
            )
            .filter(pl.col("n") >= least)
            .sort("term")
        )
        matrix = incidence(uses, terms["term"], len(items)).tocsc()
        terms = terms.with_columns(pl.max_horizontal("n_users", pl.Series((audience.seen @ matrix > 0).sum(axis=0))))
        phrases, compounds = describe_phrases(found.join(terms, on="term", how="semi", maintain_order="left"), tokens)
        described = terms.join(phrases, on="term", how="left", maintain_order="left")
        names = name_terms(described, items["text"], kind, next(iter(languages), ENGLISH))
        return cls(
            terms.select("term", "n", "source").join(names, on="term", how="left", maintain_order="left"),
            matrix,
            compounds,
        )

    @cached_property
    def column(self) -> dict[str, int]:
        """Each term's column in `matrix`."""
        return {term: column for column, term in enumerate(self.terms["term"])}


def _has_genres(given: pl.DataFrame, n_items: int) -> bool:
    """Whether most items have a common tag. If not, whole titles are terms, so that audiences can group them."""
    tags = given.filter(source=Source.TAG)
    return 2 * tags.filter(pl.len().over("term") >= GENRE_SHARE * n_items)["row"].n_unique() > n_items
