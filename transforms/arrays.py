"""Array types, and sums over groups of rows. Even in its last bit, a group's sum does not depend on other groups."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

# Sums are fixed-point at this resolution: differences of floating-point sums would depend on the other users' rows.
RESOLUTION = 2.0**-16


class PrefixSums:
    """The sum of any range of rows, in constant time."""

    def __init__(self, values: ArrayLike) -> None:
        units = np.rint(np.asarray(values, dtype=np.float64) / RESOLUTION).astype(np.int64)
        self._sums = np.concatenate([[0], np.cumsum(units)])

    def __call__(self, start: ArrayLike, stop: ArrayLike) -> FloatArray:
        return (self._sums[np.asarray(stop)] - self._sums[np.asarray(start)]) * RESOLUTION


def group_sums(group: IntArray, values: ArrayLike, n_groups: int) -> FloatArray:
    """The sum of each group. Values are added in their order, so a sum does not depend on the other groups."""
    return np.bincount(group, np.asarray(values), n_groups).astype(np.float64, copy=False)


def is_group_start(*keys: NDArray) -> BoolArray:
    """Whether each row differs in some key from the row before."""
    first = np.ones(len(keys[0]), dtype=bool)
    first[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return first


def group_start(is_start: BoolArray) -> IntArray:
    """For each row, the first row of its group."""
    return np.maximum.accumulate(np.where(is_start, np.arange(len(is_start)), 0))


def group_cumsum(values: ArrayLike, start: IntArray) -> FloatArray:
    """The cumulative sum within each group. `start` is from `group_start`."""
    return PrefixSums(values)(start, np.arange(1, len(start) + 1))


def expand_ranges(start: IntArray, stop: IntArray) -> tuple[IntArray, IntArray]:
    """For every integer in each range from `start` up to `stop`: the position of its range, and the integer."""
    lengths = np.maximum(stop - start, 0)
    owner = np.repeat(np.arange(len(start)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner] + start[owner]
