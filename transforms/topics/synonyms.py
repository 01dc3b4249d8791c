"""Joins the terms that are one subject: they keep each other's company, and no user prefers one to the others."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.drafts import Draft, members
from personaworlds.transforms.topics.embedder import Embedder, unit
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import GENRE_SHARE, Vocabulary

# Two terms keep company if each is on this share of the other's items.
LEAST_COMPANY = 0.12
# A term is in a group, or under a broader term, if this share of its items are.
ACCOMPANIED = 0.6
# A term stays a topic of its own if users differ in its share of the group by this z-score.
OWN_AUDIENCE_Z = 4.0


def join_synonyms(
    drafts: list[Draft], vocabulary: Vocabulary, audience: Audience, embedder: Embedder, kind: ItemKind
) -> list[Draft]:
    """The drafts, with each group of synonyms as one. An item needs the term that names the group, or two others."""
    items = members(drafts, vocabulary)
    group = _by_company(items)
    if kind.titles:
        # Genres and decades come in mixes, and are no synonyms for that.
        is_decade = np.array([draft.source == Source.DECADE for draft in drafts], dtype=bool)
        group[is_decade | (items.sum(axis=0) > GENRE_SHARE * items.shape[0])] = 0
    if kind.things:
        # A theme spans things, and is no other word for one.
        group[[draft.source == Source.PHRASE and not draft.is_thing for draft in drafts]] = 0
    # Dropping the terms that do not belong changes what the others are compared with, so it is done twice.
    for _ in range(2):
        group[_strays(items, group, audience)] = 0
    sizes, meanings = items.sum(axis=0), embedder.sum_words([draft.phrases[0] for draft in drafts])
    joined = [drafts[term] for term in np.flatnonzero(group == 0)]
    for number in np.unique(group[group > 0]):
        terms = np.flatnonzero(group == number)
        # The name is the term that is commonest and most central.
        merit = (
            meanings[terms] @ unit(meanings[terms].sum(axis=0, keepdims=True))[0] + sizes[terms] / sizes[terms].max()
        )
        joined.append(_joined([drafts[term] for term in terms[np.argsort(-merit.round(3), kind="stable")]]))
    return joined


def _strays(items: sparse.csc_array, group: IntArray, audience: Audience) -> IntArray:
    """The grouped terms that often come without the others, or that have an audience of their own."""
    terms = np.flatnonzero(group > 0)
    own = items[:, terms]
    of_group = sparse.csc_array(
        (np.ones(len(terms)), (np.arange(len(terms)), group[terms])), (len(terms), len(group) + 1)
    )
    in_group = sparse.csc_array(own @ of_group > 1)[:, group[terms]]
    is_accompanied = own.multiply(in_group).sum(axis=0) >= ACCOMPANIED * own.sum(axis=0)
    return terms[~is_accompanied | (audience.preference_z(own, in_group + (own > 0)) >= OWN_AUDIENCE_Z)]


def _by_company(items: sparse.csc_array) -> IntArray:
    """A group number for each term, from 1, by average linkage."""
    together = (items.T @ items).toarray()
    if len(together) < 2:
        return np.zeros(len(together), np.int64)
    given = together / np.maximum(together.diagonal(), 1)
    less, more = np.minimum(given, given.T), np.maximum(given, given.T)
    # A parent's tag is on most of its child's items, and on many more. Through it, siblings would join.
    is_parent = (more >= ACCOMPANIED) & (less < ACCOMPANIED * more)
    distance = 1 - np.where(is_parent | (together < 2), 0, less)
    return fcluster(linkage(squareform(distance, checks=False), "average"), 1 - LEAST_COMPANY, "distance")


def _joined(synonyms: list[Draft]) -> Draft:
    if len(synonyms) == 1:
        return synonyms[0]
    halves = {term: vote / 2 for draft in synonyms[1:] for term, vote in draft.votes.items()}
    votes = synonyms[0].votes | {term: vote for term, vote in halves.items() if term not in synonyms[0].votes}
    return replace(synonyms[0], votes=votes, phrases=[draft.phrases[0] for draft in synonyms])
