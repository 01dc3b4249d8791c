"""Joins the terms that are one subject: they keep each other's company, and no user prefers one to the others."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.drafts import Draft, members
from personaworlds.transforms.topics.embedder import Embedder, unit
from personaworlds.transforms.topics.vocabulary import Vocabulary

# Two terms keep company if each is on this share of the other's items.
LEAST_COMPANY = 0.12
# A term is in a group, or under a broader term, if this share of its items are.
ACCOMPANIED = 0.6
# A term stays a topic of its own if users differ in its share of the group by this z-score.
OWN_AUDIENCE_Z = 4.0


def join_synonyms(drafts: list[Draft], vocabulary: Vocabulary, audience: Audience, embedder: Embedder) -> list[Draft]:
    """The drafts, with each group of synonyms as one. An item needs the term that names the group, or two others."""
    items = members(drafts, vocabulary)
    group = _by_company(items)
    # Each round drops the terms that do not belong, which changes what the others are compared with.
    for _ in range(2):
        grouped = np.flatnonzero((group >= 0) & (np.bincount(group + 1)[group + 1] > 1))
        own, of_group = (
            items[:, grouped],
            sparse.csc_array(
                (np.ones(len(grouped)), (np.arange(len(grouped)), group[grouped])),
                shape=(len(grouped), len(drafts) + 1),
            ),
        )
        in_group = sparse.csc_array(own @ of_group)[:, group[grouped]]
        belongs = own.multiply(in_group > 1).sum(axis=0) >= ACCOMPANIED * own.sum(axis=0)
        belongs &= audience.preference_z(own, (in_group > 1) + (own > 0)) < OWN_AUDIENCE_Z
        group[grouped[~belongs]] = -1
    sizes, meanings = (
        items.sum(axis=0),
        embedder.sum_words(pl.Series([draft.phrases[0] for draft in drafts], dtype=pl.String)),
    )
    joined = [draft for draft, number in zip(drafts, group, strict=True) if number < 0]
    for (synonyms,) in (
        pl.DataFrame({"group": group})
        .with_row_index()
        .filter(pl.col("group") >= 0)
        .group_by("group", maintain_order=True)
        .agg("index")
        .select("index")
        .rows()
    ):
        merit = (
            meanings[synonyms] @ unit(meanings[synonyms].sum(axis=0, keepdims=True))[0]
            + sizes[synonyms] / sizes[synonyms].max()
        )
        joined.append(_joined([drafts[synonyms[rank]] for rank in np.argsort(-merit.round(3), kind="stable")]))
    return joined


def _by_company(items: sparse.csc_array) -> np.ndarray:
    """A group number for each term, by average linkage."""
    together = (items.T @ items).toarray()
    if len(together) < 2:
        return np.full(len(together), -1)
    given = together / np.maximum(together.diagonal(), 1)
    less, more = np.minimum(given, given.T), np.maximum(given, given.T)
    # A parent's tag is on most of its child's items, and on many more. Through it, siblings would join.
    is_parent = (more >= ACCOMPANIED) & (less < ACCOMPANIED * more)
    distance = 1 - np.where(is_parent | (together < 2), 0, less)
    return fcluster(linkage(squareform(distance, checks=False), "average"), 1 - LEAST_COMPANY, "distance")


def _joined(synonyms: list[Draft]) -> Draft:
    if len(synonyms) == 1:
        return synonyms[0]
    votes = {term: vote / 2 for draft in synonyms for term, vote in draft.votes.items()} | synonyms[0].votes
    return Draft(synonyms[0].label, votes, [draft.phrases[0] for draft in synonyms], synonyms[0].term)
