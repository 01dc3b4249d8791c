"""Matches topics to the taxonomy's categories, by keywords and by embedding. A doubtful topic gets no category."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms import keyed_random
from personaworlds.transforms.topics.embedder import DIMENSIONS, Embedder, Vectors, products, unit
from personaworlds.transforms.topics.groups import membership
from personaworlds.transforms.topics.taxonomy import Taxonomy
from personaworlds.transforms.topics.terms import DocTermMatrix, as_term, positions, term_vectors, term_words

# A category's name says more about it than any one keyword.
NAME_WEIGHT = 2
# A keyword that is only a part of a tag, as in #BoxingGym, counts this much.
PART_WEIGHT = 0.5
# A match scores the share of the topic that the keywords cover, plus the cosine of their meanings.
LEAST_SCORE = 0.6
# Missing a sensitive topic costs more than flagging a harmless one, so a flag needs only this share of keywords.
SENSITIVE_COVERAGE = 0.2


def singular(term: pl.Expr) -> pl.Expr:
    """Roughly. It only has to treat a keyword and a term alike."""
    return term.str.replace(r"(\w{3})ie?s?$", "${1}y").str.replace(r"(\w{2}[^sw])s$", "$1")


@dataclass(frozen=True)
class Keywords:
    """A taxonomy, ready to be matched."""

    taxonomy: Taxonomy
    phrases: pl.DataFrame
    """`number` and name of the `category`, `phrase` as written, `is_theme`, `key` (as a singular term)."""

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self:
        rows = [
            (number, category.name, phrase, phrase in category.themes)
            for number, category in enumerate(taxonomy)
            for phrase in (category.name, *category.keywords)
        ]
        schema = {"number": pl.Int64, "category": pl.String, "phrase": pl.String, "is_theme": pl.Boolean}
        phrases = pl.DataFrame(rows, schema, orient="row")
        term = as_term(pl.col("phrase").str.strip_prefix("the "))
        return cls(taxonomy, phrases.with_columns(key=singular(term)))

    def match(self, profiles: pl.DataFrame, n_topics: int, embedder: Embedder) -> pl.DataFrame:
        """Per topic: `category`, `domain`, `sensitive`, `score`. From `topic_id`, `term`, `weight`."""
        terms = profiles["term"].unique().sort()
        places = profiles["topic_id"].to_numpy(), positions(profiles["term"], terms).to_numpy()
        weights = sparse.csr_array((profiles["weight"].to_numpy().astype(np.float32), places), (n_topics, len(terms)))
        covered = (weights @ self._hits(terms, term_words(terms))).toarray()
        coverage = covered / np.maximum(weights.sum(axis=1), 1e-9)[:, None]
        scores = coverage + products(unit(weights @ term_vectors(terms, embedder)), self._vectors(embedder))

        names, domains, flags = zip(
            *((entry.name, entry.domain.value, entry.sensitive) for entry in self.taxonomy), strict=True
        )
        best = pl.DataFrame({"category": names, "domain": domains, "sensitive": flags})[scores.argmax(axis=1)]
        touches_sensitive = pl.Series(coverage[:, list(flags)].sum(axis=1) >= SENSITIVE_COVERAGE)
        fits = pl.col("score") >= LEAST_SCORE
        return best.with_columns(score=scores.max(axis=1)).with_columns(
            category=pl.when(fits).then("category"),
            domain=pl.when(fits).then("domain").otherwise(pl.lit(Domain.OTHER.value)),
            sensitive=(fits & pl.col("sensitive")) | touches_sensitive,
        )

    def has(self, terms: pl.Series) -> NDArray[np.bool_]:
        return pl.select(singular(pl.lit(terms)).is_in(self.phrases["key"].implode())).to_series().to_numpy()

    def marks(self, doc_terms: DocTermMatrix) -> Vectors:
        """For each item, an arbitrary direction that stands for the categories whose keywords it uses; else zero."""
        signs = keyed_random.below(2, "category", np.arange(len(self.taxonomy))[:, None], np.arange(DIMENSIONS)) * 2 - 1
        return unit(
            (doc_terms.matrix @ self._hits(doc_terms.terms, doc_terms.words)).astype(np.float32)
            @ signs.astype(np.float32)
        )

    def _hits(self, terms: pl.Series, words: pl.DataFrame) -> sparse.csr_array:
        """Terms by categories: 1 where a term is a keyword, less where it only holds one."""
        whole = terms.to_frame("word").with_row_index("row").with_columns(hit=1.0)
        word = pl.col("word")
        pairs = words.with_columns(word + word.shift(-1)).filter(pl.col("row") == pl.col("row").shift(-1))
        # A term that is one category's keyword is not taken apart for another: "table tennis" is not tennis.
        known = whole.filter(self.has(terms))
        parts = pl.concat([words, pairs]).join(known, on="row", how="anti").with_columns(hit=PART_WEIGHT)
        hits = (
            pl.concat([known, parts])
            .join(self.phrases, left_on=singular(word), right_on="key")
            .group_by("row", "number")
            .agg(pl.col("hit").max())
        )
        places = hits["row"].to_numpy(), hits["number"].to_numpy()
        return sparse.csr_array((hits["hit"].to_numpy(), places), shape=(len(terms), len(self.taxonomy)))

    def _vectors(self, embedder: Embedder) -> Vectors:
        vectors = term_vectors(self.phrases["phrase"].str.to_lowercase(), embedder)
        vectors[(self.phrases["phrase"] == self.phrases["category"]).to_numpy()] *= NAME_WEIGHT
        return unit(membership(self.phrases["number"].to_numpy()) @ vectors)
