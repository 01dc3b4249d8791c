"""Array operations on cluster assignments. A grouping gives each item a group number from 0, or NONE."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Grouping = NDArray[np.int64]

NONE = -1


def sizes(groups: Grouping) -> NDArray[np.int64]:
    return np.bincount(groups[groups != NONE])


def membership(groups: Grouping) -> sparse.csr_array:
    """A row per group, with a 1 for each of its items."""
    members = np.flatnonzero(groups != NONE)
    ones = np.ones(len(members), np.float32)
    return sparse.csr_array((ones, (groups[members], members)), shape=(groups.max(initial=NONE) + 1, len(groups)))


def renamed(groups: Grouping, names: NDArray[np.int64]) -> Grouping:
    """Each item's group under its new number."""
    return np.append(names, NONE)[groups]


def only(kept: NDArray[np.bool_], groups: Grouping) -> Grouping:
    """Dissolve the other groups, and number these without gaps."""
    return renamed(groups, np.where(kept, np.cumsum(kept) - 1, NONE))


def at_least(size: int, groups: Grouping) -> Grouping:
    return only(sizes(groups) >= size, groups)


def best_per_row(scores: sparse.csr_array) -> NDArray[np.int64]:
    """The column of each row's highest stored score, the lowest of equals; NONE for a row without any."""
    best = np.full(scores.shape[0], NONE)
    counts = np.diff(scores.indptr)
    if scores.nnz:
        starts = scores.indptr[:-1][counts > 0]
        highest = np.repeat(np.maximum.reduceat(scores.data, starts), counts[counts > 0])
        best[counts > 0] = np.minimum.reduceat(
            np.where(scores.data == highest, scores.indices, scores.shape[1]), starts
        )
    return best


def largest_first(groups: Grouping) -> Grouping:
    return renamed(groups, np.argsort(np.argsort(-sizes(groups), kind="stable")))
