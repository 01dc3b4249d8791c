"""The posterior over the areas of life in which one user begins projects now, with an unknown change point."""

import numpy as np

from personaworlds.transforms.arrays import FloatArray

# Near the train users' rates; the scores hardly depend on them. The probability that an area needs memory,
NEEDS_MEMORY = 0.3
# that a first request in it is a project if it does not and if it does,
PROJECT_RATES = np.array([0.02, 0.5])
# that habits shift before any one request,
SHIFT_RATE = 0.02
# and that a shift turns an area that did not need memory into one that does, and the reverse.
TAKEN_UP, GIVEN_UP = 0.3, 0.7

_PRIOR = np.array([1 - NEEDS_MEMORY, NEEDS_MEMORY])
_TRANSITION = np.array([[1 - TAKEN_UP, TAKEN_UP], [GIVEN_UP, 1 - GIVEN_UP]])


def needs_memory(begun: FloatArray, projects: FloatArray, shift_rate: float = SHIFT_RATE) -> FloatArray:
    """The probability that each area needs memory, averaged over no shift and a shift after each request so far.

    For each request, `begun` has a row of the probabilities that it is a first request in each area, and `projects`
    has the probability, from even odds, that it begins a project.
    """
    likelihoods = np.outer(projects, PROJECT_RATES) + np.outer(1 - projects, 1 - PROJECT_RATES)
    log_ratios = np.log1p(begun[:, :, None] * (2 * likelihoods[:, None, :] - 1))  # By request, area and need.
    before, total = log_ratios.cumsum(axis=0), log_ratios.sum(axis=0)
    shifted = np.log((np.exp(before) * _PRIOR) @ _TRANSITION) + total - before
    hypotheses = np.concatenate([[total + np.log(_PRIOR)], shifted])
    by_area = np.logaddexp(hypotheses[..., 0], hypotheses[..., 1])
    log_likelihood = by_area.sum(axis=1)
    weights = np.r_[1, np.full(len(begun), shift_rate)] * np.exp(log_likelihood - log_likelihood.max())
    return weights @ np.exp(hypotheses[..., 1] - by_area) / weights.sum()
