"""Latent tastes: distributions over what can be published, fitted by probabilistic latent semantic analysis."""

import warnings

import numpy as np
from scipy import sparse

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray

# At most a taste for every so many counts, within bounds.
COUNTS_PER_TASTE, TASTES = 600, (3, 40)
# A large sample gets fewer iterations, so that about this many counts are visited in all.
ITERATIONS, VISITS = (40, 80), 20_000_000
# A user with more items weighs as one with this many.
MOST_WEIGHT = 100
# An entry's split among the tastes is shrunk towards the usual one by this many users. Unshrunk, the split of a rare
# entry tells what else its few users met.
PRIOR_USERS = 5
# The share of the counts on which each number of tastes is tried, and the step from one number to the next.
VALIDATION_SHARE, FEWER = 0.2, 0.6
# In nats for each count. A smaller gain is within the noise of one split.
LEAST_GAIN = 0.01
# With this many users to a taste, no taste is about a few people, and none is tried without.
AMPLE_USERS = 100


def fit_tastes(counts: sparse.csr_array, crowd: int) -> tuple[FloatArray, FloatArray]:
    """From users by entries: each user's mix of tastes, and each taste's distribution over the entries."""
    weighted = sparse.diags_array(np.minimum(1, MOST_WEIGHT / counts.sum(axis=1).clip(1))) @ counts
    most = min(int(np.clip(weighted.sum() / COUNTS_PER_TASTE, *TASTES)), *counts.shape)
    n_tastes = most if counts.shape[0] >= AMPLE_USERS * most else _best_number(weighted, most, crowd)
    return _plsa(weighted, n_tastes, crowd)


def _best_number(counts: sparse.csr_array, most: int, crowd: int) -> int:
    """Fewer tastes, as long as they predict held-out counts better. Further ones would only memorize users."""
    cells = counts.tocoo()
    is_out = keyed_random.uniform("validation", cells.row, cells.col) < VALIDATION_SHARE
    training = sparse.csr_array((cells.data[~is_out], (cells.row[~is_out], cells.col[~is_out])), shape=counts.shape)

    def log_likelihood(n_tastes: int) -> float:
        mixes, tastes = _plsa(training, n_tastes, crowd)
        mixes = 0.9 * mixes + 0.1 * mixes.mean(axis=0)  # Or a taste that a user has yet to show would be impossible.
        predicted = (mixes[cells.row[is_out]] * tastes.T[cells.col[is_out]]).sum(axis=1)
        return float(np.average(np.log(predicted + 0.01 / counts.shape[1]), weights=cells.data[is_out]))

    n_tastes, best = most, log_likelihood(most)
    while (fewer := int(FEWER * n_tastes)) >= TASTES[0] and (found := log_likelihood(fewer)) > best + LEAST_GAIN:
        n_tastes, best = fewer, found
    return n_tastes


def _plsa(counts: sparse.csr_array, n_tastes: int, crowd: int) -> tuple[FloatArray, FloatArray]:
    """A taste that rests on fewer than `crowd` users is left out."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    # NMF under the Kullback-Leibler divergence is pLSA.
    iterations = int(np.clip(VISITS / counts.nnz, *ITERATIONS))
    model = NMF(n_tastes, init="nndsvda", solver="mu", beta_loss=1, max_iter=iterations, tol=0, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        loads = model.fit_transform(counts) * model.components_.sum(axis=1) + 1e-9
    effective_users = loads.sum(axis=0) ** 2 / (loads**2).sum(axis=0)
    kept = effective_users >= min(crowd, effective_users.max())
    expected = _rows_to_one(model.components_[kept] + 1e-12) * loads[:, kept].sum(axis=0)[:, None]
    usual, users = expected.sum(axis=1, keepdims=True) / expected.sum(), expected.sum(axis=0)
    shrunk = (expected + PRIOR_USERS * usual) * users / (users + PRIOR_USERS)
    return _rows_to_one(loads[:, kept]), _rows_to_one(shrunk)


def _rows_to_one(weights: FloatArray) -> FloatArray:
    return weights / weights.sum(axis=1, keepdims=True)
