"""Adds to an earlier topic model the subjects that are new in the log. Its own topics stay as they are."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.topics.assignment import assign_topics
from personaworlds.transforms.topics.model import TopicModel, nearest_parents
from personaworlds.transforms.topics.pruning import VOTE_COLUMNS

# Two topics that share this much of their items, by Dice's coefficient, are one subject under two names.
SAME_SUBJECT = 0.7


def with_new_topics(model: TopicModel, learned: TopicModel, items: pl.DataFrame, taken: pl.Series) -> TopicModel:
    """`model`, followed by the new topics of `learned`, which is from the sample `items`.

    `taken` are the labels that the earlier topics had before they were renamed.
    """
    if model.topics.is_empty() or learned.topics.is_empty():
        return learned if model.topics.is_empty() else model
    old, found = _members(model, items), _members(learned, items)
    labels = pl.concat([model.topics["label"], taken]).str.to_lowercase()
    is_named_anew = ~learned.topics["label"].str.to_lowercase().is_in(labels.implode()).to_numpy()
    is_new = is_named_anew & _has_new_terms(model, learned, items, found) & ~_repeats(old, found)
    new = np.flatnonzero(is_new | _guards_more(model, learned, old, found))
    if not len(new):
        return model

    ids = pl.DataFrame({"topic_id": new, "new_id": len(model.topics) + np.arange(len(new))})
    parents = nearest_parents(sparse.hstack([old, found[:, new]], format="csc"))[len(model.topics) :]
    topics = learned.topics[new].with_columns(
        topic_id=ids["new_id"], parent_ids=pl.Series(parents, dtype=pl.List(pl.Int64))
    )
    return TopicModel(
        pl.concat([model.topics, topics]),
        pl.concat([model.rules, learned.rules[new].with_columns(topic_id=ids["new_id"])]),
        _with_votes(model.terms, learned.terms, ids),
    )


def _members(model: TopicModel, items: pl.DataFrame) -> sparse.csc_array:
    """Items by topics, with a 1 where the item is on the topic."""
    placed = assign_topics(items, model).join(items.select("item_id").with_row_index("row"), on="item_id")
    places = (placed["row"].to_numpy(), placed["topic_id"].to_numpy())
    return sparse.csc_array((np.ones(len(placed)), places), shape=(len(items), len(model.topics)))


def _has_new_terms(model: TopicModel, learned: TopicModel, items: pl.DataFrame, found: sparse.csc_array) -> np.ndarray:
    """Whether most of a topic's items are on it by terms that had no vote. Otherwise it only regroups old subjects."""
    voting = model.terms.filter(pl.col("votes").list.len() > 0)["term"].implode()
    silenced = (pl.when(pl.col("term").is_in(voting)).then([]).otherwise(name).alias(name) for name in VOTE_COLUMNS)
    by_new_terms = _members(replace(learned, terms=learned.terms.with_columns(silenced)), items)
    return 2 * by_new_terms.sum(axis=0) > found.sum(axis=0)


def _repeats(old: sparse.csc_array, found: sparse.csc_array) -> np.ndarray:
    shared = (found.T @ old).tocoo()
    dice = 2 * shared.data / (found.sum(axis=0)[shared.row] + old.sum(axis=0)[shared.col])
    return np.bincount(shared.row[dice >= SAME_SUBJECT], minlength=found.shape[1]) > 0


def _guards_more(model: TopicModel, learned: TopicModel, old: sparse.csc_array, found: sparse.csc_array) -> np.ndarray:
    """Whether a topic is sensitive, and most of its items are on no sensitive topic yet. It is then always added."""
    is_guarded = old @ model.topics["sensitive"].to_numpy().astype(float) > 0
    return learned.topics["sensitive"].to_numpy() & (2 * (is_guarded @ found) < found.sum(axis=0))


def _with_votes(terms: pl.DataFrame, learned: pl.DataFrame, ids: pl.DataFrame) -> pl.DataFrame:
    """The earlier terms, with the votes for the new topics after their own."""
    said = learned.explode(*VOTE_COLUMNS).join(ids, left_on="topic_ids", right_on="topic_id")
    said = said.with_columns(topic_ids="new_id").sort("term", "topic_ids")
    added = said.group_by("term").agg(pl.first("weight"), *VOTE_COLUMNS)
    both = terms.join(added, on="term", how="full", coalesce=True, suffix="_new")
    lists = (pl.concat_list(pl.col(name, f"{name}_new").fill_null([])).alias(name) for name in VOTE_COLUMNS)
    return both.select("term", pl.coalesce("weight", "weight_new"), *lists).select(terms.columns).sort("term")
