"""The document-term matrix. An item's terms are its tags and, if it has hardly any, the words of its text."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.text.tags import split_tags
from personaworlds.transforms.text.tokenizer import prose_words
from personaworlds.transforms.topics.embedder import Embedder, Vectors, lengths, unit

# With this many tags, a caption adds more noise than news.
ENOUGH_TAGS = 2
# A text says what it is about early, and these bound the cost of a very long one.
MOST_CHARACTERS = 1000
MOST_TERMS = 40


@cache
def word_list(name: str) -> list[str]:
    return read_toml(__package__, "vocabulary.toml")[name].split()


def as_term(written: pl.Expr) -> pl.Expr:
    """One spelling for `#SciFi`, `#sci-fi` and `#sci fi`."""
    return written.str.to_lowercase().str.replace_many([" ", "_", "-", "'", "’"], [""])


def written_words(texts: pl.DataFrame) -> pl.DataFrame:
    """`row`, `word`: the words of each `row`'s `text` that are not hashtags, as written."""
    return prose_words(texts.select("row", pl.col("text").cast(pl.String).str.head(MOST_CHARACTERS)))


def item_terms(items: pl.DataFrame) -> pl.DataFrame:
    """`row`, `term`, `is_tag`, for items with `text` and `tags`. A term may repeat within a row."""
    rows = items.select("text", pl.col("tags").cast(pl.List(pl.String))).with_row_index("row")
    term = pl.col("term")
    tags = (
        rows.select("row", term=pl.col("tags").list.head(MOST_TERMS))
        .explode("term")
        .with_columns(as_term(term), is_tag=True)
        .filter(term != "", ~term.is_in(word_list("generic")))
    )
    n_tags = np.bincount(tags["row"].to_numpy(), minlength=len(rows))
    words = (
        written_words(rows.filter(n_tags < ENOUGH_TAGS))
        .select("row", term=as_term(pl.col("word")), is_tag=False)
        .filter(~term.is_in(word_list("generic") + word_list("function")))
    )
    return pl.concat([tags, words])


@dataclass(frozen=True)
class DocTermMatrix:
    """Which item has which term."""

    terms: pl.Series
    """Sorted, so that sums over an item's terms run in one order whatever the other items are."""
    matrix: sparse.csr_array

    @classmethod
    def of(cls, pairs: pl.DataFrame, n_items: int) -> Self:
        terms = pairs["term"].unique().sort()
        places = pairs["row"].to_numpy(), positions(pairs["term"], terms).to_numpy()
        matrix = sparse.csr_array((np.ones(len(pairs), np.float32), places), shape=(n_items, len(terms)))
        matrix.data[:] = 1
        return cls(terms, matrix)

    @property
    def counts(self) -> NDArray[np.int64]:
        """Items per term."""
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    def only(self, rows: NDArray[np.int64]) -> Self:
        """Some items, and just their terms."""
        matrix = self.matrix[rows]
        used = np.flatnonzero(np.bincount(matrix.indices, minlength=len(self.terms)))
        return type(self)(self.terms.gather(used), matrix[:, used])

    @cached_property
    def words(self) -> pl.DataFrame:
        return term_words(self.terms)

    def vectors(self, weights: NDArray[np.floating], embedder: Embedder) -> Vectors:
        """Each item's direction: the weighted sum of its terms' vectors."""
        weighted = self.matrix.copy()
        weighted.data = weights[weighted.indices].astype(np.float32)
        recipes, word_vectors = _recipes(self.words, len(self.terms), embedder)
        return unit((weighted @ recipes) @ word_vectors)


def positions(values: pl.Series, distinct: pl.Series) -> pl.Series:
    """Where each value stands in `distinct`; null for one that is not there."""
    places = distinct.to_frame("value").with_row_index("place")
    return values.to_frame("value").join(places, on="value", how="left", maintain_order="left")["place"]


def term_words(terms: pl.Series) -> pl.DataFrame:
    """`row`, `word`: each term's telling words, in lower case and in order."""
    words = pl.DataFrame({"word": split_tags(terms, cautious=True)}).with_row_index("row")
    word = pl.col("word")
    padding = word.is_in(word_list("filler") + word_list("generic")) | word.str.contains(r"^20\d\d$")
    return (
        words.with_columns(alone=word.list.len() == 1)
        .explode("word")
        .select("row", word.str.to_lowercase(), "alone")
        .filter(word.is_not_null(), pl.col("alone") | ~padding)
        .drop("alone")
    )


def term_vectors(terms: pl.Series, embedder: Embedder) -> Vectors:
    recipes, word_vectors = _recipes(term_words(terms), len(terms), embedder)
    return recipes @ word_vectors


def _recipes(words: pl.DataFrame, n_terms: int, embedder: Embedder) -> tuple[sparse.csr_array, Vectors]:
    """Terms by words, and the words' vectors. A term is the sum of its words, but weighs no more than one."""
    doc_terms = DocTermMatrix.of(words.rename({"word": "term"}), n_terms)
    vectors = embedder.embed(doc_terms.terms)
    scale = 1 / np.sqrt(np.maximum(doc_terms.matrix @ lengths(vectors) ** 2, 1))
    return doc_terms.matrix.multiply(scale[:, None]).tocsr(), vectors
