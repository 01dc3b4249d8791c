"""The learned topic model, as three tables that a release publishes and a later build can reuse."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.schemas.table import Table
from personaworlds.schemas.tables.topics import POPULATION_COUNTS, TOPIC_RULES, TOPIC_TERMS, TOPICS
from personaworlds.transforms.topics.drafts import Draft, members, vote_matrix
from personaworlds.transforms.topics.embedder import GRID
from personaworlds.transforms.topics.migration import from_format_1
from personaworlds.transforms.topics.owner_vectors import item_vectors, within_reach
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# A larger topic that holds this share of another's items is its parent.
PARENT_SHARE = 0.7
N_TERMS = 10


@dataclass(frozen=True, eq=False)
class TopicModel:
    topics: pl.DataFrame
    rules: pl.DataFrame
    terms: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        return {TOPICS.name: self.topics, TOPIC_RULES.name: self.rules, TOPIC_TERMS.name: self.terms}

    @classmethod
    def from_tables(cls, tables: Mapping[str, pl.DataFrame]) -> Self:
        if "votes" not in tables[TOPIC_TERMS.name]:
            tables = from_format_1(tables)
        return cls(*(_conform(tables[table.name], table) for table in (TOPICS, TOPIC_RULES, TOPIC_TERMS)))

    @classmethod
    def of(cls, drafts: list[Draft], names: pl.DataFrame, vocabulary: Vocabulary, items: pl.DataFrame) -> Self:
        """`names` has a row per draft, and `items` are the sample that `vocabulary` was read from."""
        on_topic = members(drafts, vocabulary)
        if any(draft.centre is not None for draft in drafts):
            vectors = item_vectors(items)
            centres = np.array(
                [np.zeros(vectors.shape[1]) if draft.centre is None else draft.centre for draft in drafts], np.float32
            )
            reach = np.array([np.inf if draft.reach is None else draft.reach for draft in drafts])
            on_topic = on_topic.maximum(within_reach(vectors, centres, reach))
        sizes, parents = on_topic.sum(axis=0), nearest_parents(on_topic)
        parts = [list(draft.phrases) for draft in drafts]
        for topic in np.argsort(-sizes, kind="stable"):
            for parent in parents[topic] if drafts[topic].source else ():
                parts[parent].append(drafts[topic].phrases[0])
        topics = names.with_row_index("topic_id").with_columns(
            sensitive=pl.col("sensitive") | pl.Series(2 * (items["sensitive"].to_numpy() @ on_topic) > sizes),
            terms=pl.Series([list(dict.fromkeys(phrases))[:N_TERMS] for phrases in parts], dtype=pl.List(pl.String)),
            parent_ids=pl.Series(parents, dtype=pl.List(pl.Int64)),
            claimable=pl.Series([draft.claimable for draft in drafts], dtype=pl.Boolean),
            requires=pl.Series(
                [list(draft.votes) if list(draft.votes.values()) == [0.5, 0.5] else [] for draft in drafts],
                dtype=pl.List(pl.String),
            ),
            n_examples=sizes,
            centre=pl.Series(
                [[] if draft.centre is None else np.rint(draft.centre * GRID).astype(int).tolist() for draft in drafts],
                dtype=pl.List(pl.Int64),
            ),
            reach=pl.Series([draft.reach for draft in drafts], dtype=pl.Float64),
        )
        return cls.from_tables(
            {TOPICS.name: topics, TOPIC_RULES.name: topics, TOPIC_TERMS.name: _terms(drafts, on_topic, vocabulary)}
        )


def nearest_parents(on_topic: sparse.csc_array) -> list[list[int]]:
    """Each topic's nearest broader topics: those that hold it, and hold none of its other parents."""
    sizes, shared = on_topic.sum(axis=0), (on_topic.T @ on_topic).tocoo()
    # Of two with the same items, as two steps of a path may have, the earlier is the broader.
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    is_larger = rank[shared.col] < rank[shared.row]
    holds = (shared.data >= PARENT_SHARE * sizes[shared.row]) & is_larger
    above = sparse.csr_array((np.ones(holds.sum()), (shared.row[holds], shared.col[holds])), shape=shared.shape)
    return [sorted(row) for row in (above > above @ above).tolil().rows]


def _terms(drafts: list[Draft], on_topic: sparse.csc_array, vocabulary: Vocabulary) -> pl.DataFrame:
    """The terms that vote, and the other recurring tags, which are then known not to be split into words."""
    votes = vote_matrix(drafts, vocabulary).tocoo()
    said = pl.DataFrame({"column": votes.row.astype(np.uint32), "topic_ids": votes.col, "votes": votes.data})
    column, topic, n_items = said["column"].to_numpy(), said["topic_ids"].to_numpy(), on_topic.shape[0]
    shares = (
        vocabulary.matrix[:, column].multiply(on_topic[:, topic]).sum(axis=0) / vocabulary.terms["n"].to_numpy()[column]
    )
    said = said.with_columns(
        shares=shares.round(3), evidence=np.log1p(shares * n_items / on_topic.sum(axis=0)[topic]).round(3)
    )
    return (
        vocabulary.terms.with_row_index("column")
        .join(said.group_by("column").agg(pl.all()), on="column", how="left")
        .filter(pl.col("votes").is_not_null() | (pl.col("source") == Source.TAG))
        .with_columns(
            pl.col("topic_ids", "votes", "shares", "evidence").fill_null([]),
            weight=((n_items / pl.col("n")).log1p() / np.log1p(n_items)).round(3),
        )
    )


def _conform(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    schema = {name: kind for name, kind in pl.Schema(table.schema).items() if name not in POPULATION_COUNTS}
    return frame.select(pl.col(name).cast(kind) for name, kind in schema.items()).sort(table.key)
