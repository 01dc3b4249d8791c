"""In which areas of life one user begins projects now, given that their habits may have shifted at any point."""

import numpy as np

from personaworlds.studies.storage.gates.logistic import Floats

# Near the rates among train users, whose scores hardly move with them: the chances that an area needs memory,
NEEDS_MEMORY = 0.3
# that a matter begun in it is a project if it does not and if it does,
PROJECT_RATES = np.array([0.03, 0.95])
# that habits shift before any one request,
SHIFT_RATE = 0.02
# and that a shift turns an area that did not need memory into one that does, and the reverse.
TAKEN_UP, GIVEN_UP = 0.3, 0.7

_AT_FIRST = np.array([1 - NEEDS_MEMORY, NEEDS_MEMORY])
_TURNS = np.array([[1 - TAKEN_UP, TAKEN_UP], [GIVEN_UP, 1 - GIVEN_UP]])


def needs_memory(begun: Floats, projects: Floats, shift_rate: float = SHIFT_RATE) -> Floats:
    """The chance for each area, averaged over no shift and a shift before each request but the first, or after all.

    For each request so far, `begun` has a row of the chances that it began a matter in each area, and `projects`
    the chance, from even odds, that the matter is a project.
    """
    fits = np.outer(projects, PROJECT_RATES) + np.outer(1 - projects, 1 - PROJECT_RATES)
    evidence = np.log1p(begun[:, :, None] * (2 * fits[:, None, :] - 1))  # By request, area and need.
    before, whole = evidence.cumsum(axis=0), evidence.sum(axis=0)
    shifted = np.log((np.exp(before) * _AT_FIRST) @ _TURNS) + whole - before
    stories = np.concatenate([[whole + np.log(_AT_FIRST)], shifted])
    by_area = np.logaddexp(stories[..., 0], stories[..., 1])
    fit = by_area.sum(axis=1)
    weights = np.r_[1, np.full(len(begun), shift_rate)] * np.exp(fit - fit.max())
    return weights @ np.exp(stories[..., 1] - by_area) / weights.sum()
