"""Co-engagement: what a sample of users' histories says about sets of items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.arrays import FloatArray

# With this many users, a correlation between audiences is half believed.
FEW_USERS = 100
# Audiences are compared over this many users, who saw at least this many items each.
MOST_USERS, LEAST_ITEMS = 5000, 10


@dataclass(frozen=True)
class Audience:
    seen: sparse.csr_array
    """Users by items, with a 1 where the user saw the item."""

    @classmethod
    def of(cls, events: pl.DataFrame, item_ids: pl.Series) -> Self:
        """From `user_id` and `item_id`. Events on other items are left out."""
        pairs = (
            events.select("user_id", "item_id")
            .unique()
            .join(item_ids.to_frame("item_id").with_row_index("item"), on="item_id")
        )
        user = pairs["user_id"].rank("dense").to_numpy().astype(np.int64) - 1
        entries = np.ones(len(pairs)), (user, pairs["item"].to_numpy())
        return cls(sparse.csr_array(entries, shape=(user.max(initial=-1) + 1, len(item_ids))))

    @cached_property
    def n_users(self) -> FloatArray:
        """For each item."""
        return self.seen.sum(axis=0)

    @cached_property
    def active(self) -> sparse.csr_array:
        """The rows of `seen` by which audiences are compared."""
        return self.seen[self.seen.sum(axis=1) >= LEAST_ITEMS][:MOST_USERS]

    def preference_z(self, parts: sparse.sparray, wholes: sparse.sparray) -> FloatArray:
        """How far users differ in each part's share of its whole, by Tarone's test. Both are items by sets."""
        hits, trials = (sparse.csc_array(self.seen @ sets) for sets in (parts, wholes))
        total = trials.sum(axis=0)
        share = np.clip(hits.sum(axis=0) / np.maximum(total, 1), 1e-6, 1 - 1e-6)
        squares = (
            (hits * hits).sum(axis=0)
            - 2 * share * (hits * trials).sum(axis=0)
            + share**2 * (trials * trials).sum(axis=0)
        )
        pairs = (trials * trials).sum(axis=0) - total
        return (squares / (share * (1 - share)) - total) / np.sqrt(2 * np.maximum(pairs, 1))

    def correlation(self, sets: sparse.sparray) -> FloatArray:
        """Between sets of items, the correlation of users' counts, beyond what activity and shared items explain."""
        active = self.active
        counts, activity = (active @ sets).toarray(), active.sum(axis=1)
        expected = np.outer(activity, counts.sum(axis=0) / max(activity.sum(), 1))
        # Anscombe's transform gives counts of any size about the same variance.
        residuals = np.sqrt(counts + 3 / 8) - np.sqrt(expected + 3 / 8)
        residuals -= residuals.sum(axis=0) / max(len(residuals), 1)
        shared = (sets.T @ sets.multiply(active.sum(axis=0)[:, None])).toarray()
        # A few users agree by chance, so the figure is shrunk towards none.
        return (_normalized(residuals.T @ residuals) - _normalized(shared)) * len(counts) / (len(counts) + FEW_USERS)


def _normalized(products: FloatArray) -> FloatArray:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    return products / np.outer(lengths, lengths)
