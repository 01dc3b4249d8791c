"""Stable samples of users: they do not depend on row order, and a larger sample contains every smaller one.

A user id is a keyed hash, so any order of the ids is a random order and needs no seed. Shards are assigned from the
same hash, so a release's first shards are also a random sample, for code that cannot read all of them.
"""

from collections.abc import Iterable

import polars as pl


def stable_sample(user_ids: pl.Series, size: int | None, prefer: Iterable[str] = ()) -> pl.Series:
    """The `size` smallest distinct ids (all, for None), sorted. Ids in `prefer` are taken before any other."""
    ids = user_ids.unique().sort()
    is_preferred = ids.is_in(list(prefer))
    return pl.concat([ids.filter(is_preferred), ids.filter(~is_preferred)])[:size].sort()


def shard_packed_sample(users: pl.DataFrame, size: int) -> pl.DataFrame:
    """Samples `size` rows in a `user_id` order that fills one shard after another, so that few shards are touched.

    The order is that of the 32 bits that choose the shard, reversed. Sampling the union of the shards' samples gives
    the sample of the whole population.
    """
    bits = pl.col("user_id").str.head(8).str.to_integer(base=16)
    reversed_bits = pl.sum_horizontal(bits // 2**place % 2 * 2 ** (31 - place) for place in range(32))
    return users.sort(reversed_bits, "user_id").head(size)
