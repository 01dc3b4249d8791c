"""Latent tastes: distributions over what can be published, fitted by probabilistic latent semantic analysis."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from personaworlds.transforms.arrays import FloatArray

# A taste for every so many counts, within bounds. With more, a small log's tastes would each describe a few people.
COUNTS_PER_TASTE, TASTES = 600, (4, 40)
ITERATIONS = 80
# A user with more items weighs as one with this many.
MOST_WEIGHT = 100
# An entry's split among the tastes is shrunk towards the usual one by this many users. Unshrunk, the split of a rare
# entry tells what else its few users met.
PRIOR_USERS = 5


def fit_tastes(counts: sparse.csr_array, crowd: int) -> tuple[FloatArray, FloatArray]:
    """From users by entries: each user's mix of tastes, and each taste's distribution over the entries.

    A taste that rests on fewer than `crowd` users is left out.
    """
    sizes = counts.sum(axis=1)
    weighted = sparse.diags_array(np.minimum(1, MOST_WEIGHT / sizes.clip(1))) @ counts
    n_tastes = min(int(np.clip(weighted.sum() / COUNTS_PER_TASTE, *TASTES)), *counts.shape)
    # NMF under the Kullback-Leibler divergence is pLSA.
    model = NMF(n_tastes, init="nndsvda", solver="mu", beta_loss=1, max_iter=ITERATIONS, tol=0, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        loads = model.fit_transform(weighted) * model.components_.sum(axis=1) + 1e-9
    effective_users = loads.sum(axis=0) ** 2 / (loads**2).sum(axis=0)
    kept = effective_users >= min(crowd, effective_users.max())
    expected = _rows_to_one(model.components_[kept] + 1e-12) * loads[:, kept].sum(axis=0)[:, None]
    usual, users = expected.sum(axis=1, keepdims=True) / expected.sum(), expected.sum(axis=0)
    shrunk = (expected + PRIOR_USERS * usual) * users / (users + PRIOR_USERS)
    return _rows_to_one(loads[:, kept]), _rows_to_one(shrunk)


def _rows_to_one(weights: FloatArray) -> FloatArray:
    return weights / weights.sum(axis=1, keepdims=True)
