"""Merges clusters that are parts of one topic, and keeps sibling topics apart."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.transforms.topics.groups import NONE, Grouping, at_least, best_per_row, membership, renamed, sizes
from personaworlds.transforms.topics.term_votes import LEAST_SHARE

# Two groups merge when this much of their terms' weight is shared. Siblings share about a quarter.
LEAST_OVERLAP = 0.35
# The term that they share most may be a parent's tag, so they must share this much besides.
LEAST_BESIDES_PARENT = 0.2
# They are siblings all the same if each has this much weight on terms that the other uses at this fraction of the
# rate. Of two parts of one topic only one can have such terms, as the items with terms of both must be somewhere.
SIBLING_WEIGHT, FOREIGN_RATE = 0.2, 0.2


def merge_overlapping(doc_terms: sparse.csr_array, groups: Grouping, least_overlap: float) -> Grouping:
    """Each group joins the larger group with which it shares most of its terms, if that is enough."""
    size, together = sizes(groups), membership(groups) @ doc_terms
    profiles = _profiles(doc_terms, together, size)
    overlaps = (profiles.sqrt() @ profiles.sqrt().T).tocoo()
    rank = np.argsort(np.argsort(size, kind="stable"))
    enough = (overlaps.data >= least_overlap) & (rank[overlaps.col] > rank[overlaps.row])
    if not enough.any():
        return at_least(1, groups)
    small, large, overlap = overlaps.row[enough], overlaps.col[enough], overlaps.data[enough]
    parent = profiles[small].multiply(profiles[large]).sqrt().max(axis=1).toarray()
    foreign = [_foreign_weight(profiles, together, size, *pair) for pair in ((small, large), (large, small))]
    alike = (overlap - parent >= LEAST_BESIDES_PARENT) & (np.minimum(*foreign) < SIBLING_WEIGHT)
    partner = best_per_row(sparse.csr_array((overlap[alike], (small[alike], large[alike])), overlaps.shape))
    # A partner that itself moves on is not joined, so merges never chain.
    stays = np.append(partner == NONE, False)
    return at_least(1, renamed(groups, np.where(stays[partner], partner, np.arange(len(partner)))))


def _profiles(doc_terms: sparse.csr_array, together: sparse.csr_array, size: NDArray[np.int64]) -> sparse.csr_array:
    """How each group's weight is spread over the terms that recur in it more than in the corpus."""
    entries, n_items = together.tocoo(), doc_terms.shape[0]
    count, total = entries.data.astype(np.float64), doc_terms.sum(axis=0).astype(np.float64)[entries.col]
    kept = (count >= 2) & (count >= LEAST_SHARE * total) & (count / size[entries.row] > total / n_items)
    group, weight = entries.row[kept], (count * np.log1p(n_items / total))[kept]
    return sparse.csr_array((weight / np.bincount(group, weight)[group], (group, entries.col[kept])), together.shape)


def _foreign_weight(
    profiles: sparse.csr_array, together: sparse.csr_array, size: NDArray[np.int64], own: Grouping, other: Grouping
) -> NDArray[np.float64]:
    """For pairs of groups: the weight of the first's terms that the other has had the items to use, and has not."""
    entries = profiles[own].tocoo()
    own, other = own[entries.row], other[entries.row]
    expected = together[own, entries.col] * size[other] / size[own]
    is_foreign = together[other, entries.col] + 1 <= FOREIGN_RATE * expected
    # A single one is only the term on which the group was started.
    several = np.bincount(entries.row, is_foreign, entries.shape[0]) >= 2
    return np.where(several, np.bincount(entries.row, entries.data * is_foreign, entries.shape[0]), 0.0)
