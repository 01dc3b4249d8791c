"""Term statistics for each cluster, and the naive Bayes vote that assigns an item to a cluster by its terms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.transforms.topics.groups import NONE, Grouping, best_per_row, membership, sizes

# A term speaks for a group whose items have it at least this many times as often as other items do...
LEAST_LIFT = 1.5
# ...and that holds this share of the term's items, which rules out generic and stray tags.
LEAST_SHARE = 0.02
# The shares of the terms that speak for an item's group must add up to this: a parent's tag has only a part.
LEAST_VOTE = 0.8


@dataclass(frozen=True)
class TermVotes:
    """Both matrices have a row per term and a column per group, and an entry where the term speaks for the group."""

    shares: sparse.csr_array
    """The share of the term's items that are in the group."""
    evidence: sparse.csr_array
    """The log of one plus how many times as common the term is in the group as in the corpus."""
    sizes: NDArray[np.int64]

    @classmethod
    def of(cls, doc_terms: sparse.csr_array, groups: Grouping) -> Self:
        together = (membership(groups) @ doc_terms).tocoo()
        group, term, count = together.row, together.col, together.data.astype(np.float64)
        size, total = sizes(groups)[group], doc_terms.sum(axis=0).astype(np.float64)[term]
        # Less one, so that no item is evidence for its own place.
        rate = (count - 1) / size
        speaks = (rate * (len(groups) - size) > LEAST_LIFT * (total - count)) & (count >= LEAST_SHARE * total)
        shares, evidence = (
            sparse.csr_array((values[speaks].round(3), (term[speaks], group[speaks])), together.shape[::-1])
            for values in (count / total, np.log1p(rate * len(groups) / total))
        )
        return cls(shares, evidence, sizes(groups))

    def vote(self, doc_terms: sparse.csr_array, least_vote: float = LEAST_VOTE) -> tuple[Grouping, NDArray[np.float64]]:
        """Each item's likeliest group by naive Bayes, if two of its terms speak for it; and the share that do."""
        scores = doc_terms @ self.evidence
        scores.data += np.log(self.sizes)[scores.indices]
        groups = best_per_row(scores)
        n_terms = np.diff(doc_terms.indptr)
        item = np.repeat(np.arange(len(groups)), n_terms)
        asked = groups[item] != NONE
        shares = self.shares[doc_terms.indices[asked], groups[item[asked]]] if asked.any() else np.zeros(0)
        total_share, n_votes = (np.bincount(item[asked], values, len(groups)) for values in (shares, shares > 0))
        return np.where((n_votes >= 2) & (total_share >= least_vote), groups, NONE), n_votes / np.maximum(n_terms, 1)
