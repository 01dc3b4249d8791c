"""Every random choice is a hash of its purpose and its keys, so no order, batch or library version changes it.

The algorithm is SplitMix64's finalizer, folded over the keys. Keys are integers: a `user_seed`, a time, a
counter, or `hash_text` of a string. A row's position in a shard is never a key, as it moves with other users.
A purpose string is a salt: changing one changes the data.
"""

from functools import cache
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Bits = NDArray[np.uint64]


@cache
def _purpose_bits(purpose: str) -> int:
    return int.from_bytes(blake2b(purpose.encode(), digest_size=8).digest(), "little")


def bits(purpose: str, *keys: ArrayLike) -> Bits:
    """64 well-mixed bits per row. Keys broadcast against each other."""
    state = np.array([_purpose_bits(purpose)], dtype=np.uint64)
    for key in keys:
        state = (state ^ np.asarray(key).astype(np.uint64, copy=False)) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
        state ^= state >> np.uint64(31)
    return state


def uniform(purpose: str, *keys: ArrayLike) -> NDArray[np.float64]:
    """A number in [0, 1) per row."""
    return (bits(purpose, *keys) >> np.uint64(11)) * 2.0**-53


def below(n: ArrayLike, purpose: str, *keys: ArrayLike) -> NDArray[np.int64]:
    """An integer in [0, n) per row."""
    return (uniform(purpose, *keys) * np.asarray(n)).astype(np.int64)


def bits_expr(purpose: str, *keys: str | pl.Expr) -> pl.Expr:
    """`bits` as an expression over integer or time columns without nulls."""
    return pl.map_batches(
        [(pl.col(key) if isinstance(key, str) else key).to_physical() for key in keys],
        lambda columns: pl.Series(bits(purpose, *(column.to_numpy() for column in columns))),
        return_dtype=pl.UInt64,
        is_elementwise=True,
    )


def uniform_expr(purpose: str, *keys: str | pl.Expr) -> pl.Expr:
    """`uniform` as an expression."""
    return (bits_expr(purpose, *keys) // 2048).cast(pl.Float64) * 2.0**-53


def hash_text(texts: pl.Series) -> Bits:
    """An integer key for any text. It loops in Python over the distinct values; pseudonyms have `hash_pseudonym`."""
    distinct = texts.unique()
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in distinct.to_list())
    hashes = pl.Series(np.frombuffer(digests, dtype="<u8"))
    return texts.replace_strict(distinct, hashes, return_dtype=pl.UInt64).cast(pl.UInt64).to_numpy()


def hash_pseudonym(ids: pl.Series) -> Bits:
    """An integer key for each pseudonym, packed or not: its last 15 hex digits, which are already a keyed hash."""
    if ids.dtype == pl.Binary:
        return ids.bin.tail(8).bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy() & np.uint64(16**15 - 1)
    return ids.str.tail(15).str.to_integer(base=16).to_numpy().astype(np.uint64)


def opaque_ids(purpose: str, *keys: ArrayLike) -> pl.Series:
    """An id of 16 hex digits per row, which reveals nothing of its keys."""
    digits = bits(purpose, *keys).astype(">u8").tobytes().hex().encode()
    return pl.Series(np.frombuffer(digits, dtype="S16"), dtype=pl.Binary).cast(pl.String)
