"""Finds the topics that are too close to stand for different tastes."""

import numpy as np
import polars as pl
from scipy import sparse

# Two topics overlap when this share of either one's items is on the other too.
OVERLAP_SHARE = 1 / 3

RELATED_TOPICS = pl.Schema({"topic_id": pl.Int64, "related_id": pl.Int64})


def related_topics(topics: pl.DataFrame, item_topics: pl.DataFrame) -> pl.DataFrame:
    """Each topic with itself, its ancestors and descendants, and those that overlap it or share one of its `terms`.

    `item_topics` may be those of a sample of the items.
    """
    n = len(topics)
    on_topic = _incidence(item_topics, "item_id", n)
    sizes, shared = on_topic.sum(axis=0), (on_topic.T @ on_topic).tocoo()
    shared.data = shared.data >= OVERLAP_SHARE * np.minimum(sizes[shared.row], sizes[shared.col])

    terms = topics.select("topic_id", "terms").explode("terms").with_columns(pl.col("terms").str.to_lowercase())
    has_term = _incidence(terms.drop_nulls(), "terms", n)

    parents = topics.select("topic_id", "parent_ids").explode("parent_ids").drop_nulls()
    above = sparse.csr_array((np.ones(len(parents), bool), tuple(parents.to_numpy().T)), shape=(n, n))
    above += sparse.eye_array(n, dtype=bool)
    while (further := above @ above).nnz > above.nnz:
        above = further
    pairs = (shared + has_term.T @ has_term + above + above.T).nonzero()
    return pl.DataFrame(pairs, RELATED_TOPICS, orient="col").sort(pl.all())


def with_related(rows: pl.DataFrame, related: pl.DataFrame) -> pl.DataFrame:
    """Each row once for every topic that is related to its own, as its `topic_id`."""
    return rows.join(related, on="topic_id").drop("topic_id").rename({"related_id": "topic_id"})


def _incidence(pairs: pl.DataFrame, member: str, n_topics: int) -> sparse.csr_array:
    """Distinct members by topics, with a 1 for each pair."""
    row = pairs[member].rank("dense").to_numpy().astype(np.int64)
    return sparse.csr_array((np.ones(len(row)), (row, pairs["topic_id"].to_numpy())), (len(row) + 1, n_topics))
