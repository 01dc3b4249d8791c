"""The terms that recur in a sample of items, each with the name that it would give a topic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl
from scipy import sparse

from personaworlds.transforms.text.languages import ENGLISH, function_words
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.naming import name_terms
from personaworlds.transforms.topics.phrases import describe_phrases
from personaworlds.transforms.topics.terms import Source, given_terms, incidence, phrase_terms, tokens_of

# An owner's category is a topic from this many items, however large the catalogue.
LEAST_CATEGORY_ITEMS = 2


@dataclass(frozen=True)
class Vocabulary:
    terms: pl.DataFrame
    """In order of `term`: `n` (its items), `source`, and from `name_terms`: `phrase`, `label`, `is_thing`, `is_name`."""
    matrix: sparse.csc_array
    """Items by terms."""
    compounds: pl.DataFrame
    """`term`, `compound`: an item with the compound is not the thing that the term names."""

    @classmethod
    def of(cls, items: pl.DataFrame, kind: ItemKind, languages: list[str], min_items: int) -> Self:
        """`languages` are those of the texts, the commonest first."""
        source, n_items = pl.col("source"), pl.col("row").n_unique()
        recurs = n_items.over("term") >= pl.when(source == Source.CATEGORY).then(LEAST_CATEGORY_ITEMS).otherwise(
            min_items
        )
        given = given_terms(items).with_columns(recurs=recurs)
        tokens = tokens_of(items, given.filter(~pl.col("recurs"), source == Source.TAG), function_words(languages))
        found = phrase_terms(tokens).filter(
            (pl.len().over("term") >= min_items) | pl.col("term").is_in(given["term"].unique().implode())
        )
        uses = pl.concat(
            [given.drop("recurs"), found.select("row", "form", "term", source=pl.lit(Source.PHRASE.value))]
        )
        uses = uses.filter(recurs)
        is_given = source != Source.PHRASE
        terms = uses.group_by("term").agg(
            n=n_items,
            source=pl.when(4 * is_given.sum() >= n_items)
            .then(source.filter(is_given).first())
            .otherwise(pl.lit(Source.PHRASE.value)),
            tag=pl.col("form").filter(is_given).mode().max(),
            n_texts=pl.lit(items["text"].rank("dense")).gather(pl.col("row")).n_unique(),
            most_users=pl.lit(items["n_users"]).gather(pl.col("row")).max(),
        )
        phrases, compounds = describe_phrases(found.join(terms, on="term", how="semi", maintain_order="left"), tokens)
        terms = terms.join(phrases, on="term", how="left").sort("term")
        terms = name_terms(terms, items["text"], kind, next(iter(languages), ENGLISH))
        return cls(terms, incidence(uses, terms["term"], len(items)).tocsc(), compounds)

    @cached_property
    def column(self) -> dict[str, int]:
        """Each term's column in `matrix`."""
        return {term: column for column, term in enumerate(self.terms["term"])}
