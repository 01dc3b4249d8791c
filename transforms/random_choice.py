"""Keyed random choices: a coin flip, an alternative by weight, or a shuffled order without repeats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray

# Stepping by a prime above the number of alternatives visits every one before any repeats.
STRIDES = np.array([10007, 10009, 10037, 10039, 10061, 10067, 10069, 10079, 10091, 10093, 10099, 10103, 10111])


def bernoulli(rate: float | pl.Expr, purpose: str, key: str) -> pl.Expr:
    """A keyed coin flip for each row, which is true with probability `rate`."""
    return keyed_random.uniform_expr(purpose, key) < rate


def below_expr(n: int | pl.Expr, purpose: str, *keys: str) -> pl.Expr:
    """`keyed_random.below` as an expression."""
    return (keyed_random.uniform_expr(purpose, *keys) * n).cast(pl.Int64)


def weighted_choice(shares: Mapping[Any, float], purpose: str, key: ArrayLike) -> pl.Series:
    """Draws one alternative for each `key`. `shares` maps the alternatives to probabilities that add up to 1."""
    bounds = np.cumsum(list(shares.values()))[:-1]
    return pl.Series(list(shares)).gather(np.searchsorted(bounds, keyed_random.uniform(purpose, key), side="right"))


def weighted_column(weights: FloatArray, row: NDArray[np.integer], uniform: FloatArray) -> IntArray:
    """For each uniform draw, a column of its `row` of `weights`, in proportion to the weights."""
    cumulative = weights.cumsum(axis=1)
    chosen = np.zeros(len(row), dtype=np.int64)
    for bound in (cumulative[:, :-1] / cumulative[:, -1:]).T:
        chosen += uniform >= bound[row]
    return chosen


def shuffled(n: IntArray | int, key: keyed_random.Bits, index: IntArray) -> IntArray:
    """The element at `index` of a permutation of `range(n)` that `key` selects. The index wraps around."""
    return (bits_below(n, key) + STRIDES[key % np.uint64(len(STRIDES))] * index) % n


def bits_below(n: IntArray | int, key: keyed_random.Bits) -> IntArray:
    """An integer in [0, n) from bits that are already well mixed."""
    return (key >> np.uint64(32)).astype(np.int64) * n >> 32
