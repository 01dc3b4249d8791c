"""The learned topic model, as three tables that a release publishes and a later build can reuse."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.schemas.table import Table
from personaworlds.schemas.tables.topics import POPULATION_COUNTS, TOPIC_RULES, TOPIC_TERMS, TOPICS
from personaworlds.transforms.topics.embedder import DIMENSIONS, GRID
from personaworlds.transforms.topics.embedding_clusters import Centres
from personaworlds.transforms.topics.term_votes import TermVotes
from personaworlds.transforms.topics.terms import positions

# A term that hardly recurs is as often a name or a slip as a subject. The model does not list such terms.
ONE_OFF_WEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class TopicModel:
    """Topics with a centre come first, from 0; those of a catalogue's genres follow."""

    topics: pl.DataFrame
    rules: pl.DataFrame
    terms: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        return {TOPICS.name: self.topics, TOPIC_RULES.name: self.rules, TOPIC_TERMS.name: self.terms}

    @classmethod
    def from_tables(cls, tables: Mapping[str, pl.DataFrame]) -> Self:
        return cls(*(_conform(tables[table.name], table) for table in (TOPICS, TOPIC_RULES, TOPIC_TERMS)))

    @property
    def genre_rules(self) -> pl.DataFrame:
        return self.rules.filter(pl.col("requires").list.len() > 0)

    def centres(self) -> Centres:
        rules = self.rules.drop_nulls("reach")
        vectors = rules["centre"].explode().to_numpy().reshape(len(rules), DIMENSIONS).astype(np.float32)
        return Centres(vectors / np.float32(GRID), rules["reach"].to_numpy())

    def term_votes(self, terms: pl.Series) -> TermVotes:
        """What the given terms say. One that the model has not met says nothing."""
        sizes = self.rules.drop_nulls("reach")["n_examples"].to_numpy()
        said = (
            self.terms.select("topic_ids", "shares", "evidence", row=positions(self.terms["term"], terms))
            .drop_nulls("row")
            .explode("topic_ids", "shares", "evidence")
        )
        places, shape = (said["row"].to_numpy(), said["topic_ids"].to_numpy()), (len(terms), len(sizes))
        shares, evidence = (sparse.csr_array((said[name].to_numpy(), places), shape) for name in ("shares", "evidence"))
        return TermVotes(shares, evidence, sizes)

    def weights(self, terms: pl.Series) -> NDArray[np.float64]:
        return self.terms["weight"].gather(positions(terms, self.terms["term"])).fill_null(ONE_OFF_WEIGHT).to_numpy()


def terms_table(terms: pl.Series, weights: NDArray[np.float64], term_votes: TermVotes) -> pl.DataFrame:
    """The terms that speak for a topic or are common enough to be discounted."""
    shares, evidence = term_votes.shares.tocoo(), term_votes.evidence.tocoo()
    said = pl.DataFrame({"row": shares.row, "topic_ids": shares.col, "shares": shares.data, "evidence": evidence.data})
    return (
        pl.DataFrame({"term": terms, "weight": weights})
        .with_row_index("row")
        .join(said.cast({"row": pl.UInt32}).group_by("row").agg(pl.all()), on="row", how="left")
        .filter((pl.col("weight") != ONE_OFF_WEIGHT) | pl.col("topic_ids").is_not_null())
        .with_columns(pl.col("topic_ids", "shares", "evidence").fill_null([]))
    )


def _conform(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    schema = {name: kind for name, kind in pl.Schema(table.schema).items() if name not in POPULATION_COUNTS}
    return frame.select(pl.col(name).cast(kind) for name, kind in schema.items()).sort(table.key)
