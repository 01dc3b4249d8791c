"""Array types, and sums over groups of rows. Even in its last bit, a group's sum does not depend on other groups."""

from collections.abc import Iterator, Sequence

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
        units = np.asarray(values, dtype=np.float64) * (1 / RESOLUTION)
        self._sums = np.zeros(len(units) + 1, np.int64)
        np.cumsum(np.rint(units, out=units), dtype=np.int64, out=self._sums[1:])

    def __call__(self, start: ArrayLike, stop: ArrayLike) -> FloatArray:
        return (self._sums.take(np.asarray(stop)) - self._sums.take(np.asarray(start))) * RESOLUTION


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


def sort_order(*keys: NDArray) -> IntArray:
    """The stable order of rows by integer or boolean keys, the first key first.

    It is a radix sort. Each pass packs as many of the keys' bits as fit beside a row's position into one word, and
    NumPy sorts words several times faster than it or polars can find an order.
    """
    n_rows = len(keys[0])
    row_bits = n_rows.bit_length()
    positions, order = np.arange(n_rows, dtype=np.uint64), np.arange(n_rows)
    for nth, digit in enumerate(_digits(keys, 64 - row_bits) if n_rows else ()):
        words = (digit[order] if nth else digit) << np.uint64(row_bits) | positions
        words.sort()
        moved = (words & np.uint64(2**row_bits - 1)).view(np.int64)
        order = order[moved] if nth else moved
    return order


def _digits(keys: Sequence[NDArray], width: int) -> Iterator[NDArray[np.uint64]]:
    """The keys as one long number, cut into digits of `width` bits, from the lowest."""
    digit, filled = np.zeros(len(keys[0]), np.uint64), 0
    for key in reversed(keys):
        values = key.astype(np.uint64) - key.min(keepdims=True).astype(np.uint64)
        n_bits = int(values.max()).bit_length()
        while filled + n_bits > width:
            taken = width - filled
            yield digit | (values & np.uint64(2**taken - 1)) << np.uint64(filled)
            values, n_bits, digit, filled = values >> np.uint64(taken), n_bits - taken, np.zeros_like(digit), 0
        digit |= values << np.uint64(filled)
        filled += n_bits
    yield digit


def position_in(keys: NDArray, wanted: NDArray) -> IntArray:
    """Where each wanted value is among the sorted `keys`, or -1. It is quickest if they are wanted roughly in order."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)
