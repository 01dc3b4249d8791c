"""Clusters items by the co-occurrence of their terms, which needs no knowledge of their language.

Items start in many small, pure groups. Then, by turns, each item moves to the group that explains its terms best,
and groups that use the same terms merge. Siblings share only their parent's tags, too few to merge on.
"""

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.topics.groups import NONE, Grouping, at_least, membership, only, sizes
from personaworlds.transforms.topics.merging import LEAST_OVERLAP, merge_overlapping
from personaworlds.transforms.topics.term_votes import LEAST_LIFT, TermVotes

# The overlap that a merge needs in each round. The surest go first.
OVERLAPS = (0.75, 0.65, 0.55, 0.5, 0.45, 0.4, *[LEAST_OVERLAP] * 4)
# A pair of terms is no accident when chance would show it so often once in e ** 4 times.
SURPRISE = 4
# Pairs grow with the square of an item's terms.
MOST_PAIRED_TERMS = 12
# On average, a topic holds this share of the items of the terms that recur in it.
LEAST_OWNED = 0.45
# Or this many terms per item are its own, however many generic ones come with them.
ENOUGH_OWNED = 0.6


def group_by_cooccurrence(doc_terms: sparse.csr_array, min_items: int) -> Grouping:
    """Groups of at least `min_items` items, from a matrix of items by terms."""
    groups = at_least(2, _first_groups(doc_terms))
    for overlap in OVERLAPS:
        groups = merge_overlapping(doc_terms, groups, overlap)
        votes = TermVotes.of(doc_terms, groups).vote(doc_terms, least_vote=0)[0]
        groups = at_least(2, np.where(votes == NONE, groups, votes))
    for _ in range(2):
        groups = at_least(min_items, TermVotes.of(doc_terms, groups).vote(doc_terms)[0])
    return groups


def _first_groups(doc_terms: sparse.csr_array) -> Grouping:
    """Groups each item by the rarer term of its most telling pair, as that is seldom a parent or a stray tag."""
    entries, counts = doc_terms.tocoo(), doc_terms.sum(axis=0).astype(np.int64)
    terms = (
        pl.DataFrame({"item": entries.row, "term": entries.col, "n": counts[entries.col]})
        .filter(pl.col("n") >= 3)
        .sort("item", "n", "term")
        .with_columns(place=pl.int_range(pl.len()).over("item"))
        .filter(pl.col("place") < MOST_PAIRED_TERMS)
    )
    seen, expected = pl.col("seen"), pl.col("n") * pl.col("n_right") / doc_terms.shape[0]
    best = (
        terms.join(terms, on="item")
        .filter(pl.col("place") < pl.col("place_right"))
        .with_columns(seen=pl.len().over("term", "term_right"))
        .filter(seen - 1 >= LEAST_LIFT * expected, seen * (seen / expected).log() - seen + expected >= SURPRISE)
        .filter(seen >= 2)
        .with_columns(strength=((seen - 1) / expected).log() * (seen - 1) / seen)
        .filter(pl.col("strength") == pl.col("strength").max().over("item"))
        .group_by("item")
        .agg(pl.col("term").min())
    )
    groups = np.full(doc_terms.shape[0], NONE)
    groups[best["item"].to_numpy()] = best["term"].to_numpy()
    return groups


def with_own_terms(doc_terms: sparse.csr_array, groups: Grouping) -> Grouping:
    """Dissolve the groups whose recurring terms belong elsewhere: they gather stray, generic or parent tags."""
    together = (membership(groups) @ doc_terms).tocoo()
    recurrences = together.data.astype(np.float64) - 1
    share = together.data / doc_terms.sum(axis=0)[together.col]
    owned, every = (
        np.bincount(together.row, weights, together.shape[0]) for weights in (recurrences * share, recurrences)
    )
    return only(owned >= np.minimum(LEAST_OWNED * every, ENOUGH_OWNED * sizes(groups)), groups)
