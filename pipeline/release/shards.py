"""The format's rule for which shard holds a user or an item, as polars expressions."""

import polars as pl


def shard_of(pseudonym: str, shards: int, strict: bool = True) -> pl.Expr:
    """The shard of each id in the column `pseudonym`. If `m` divides `n`, shard `s` of `n` is in `s % m` of `m`."""
    return pl.col(pseudonym).str.head(8).str.to_integer(base=16, strict=strict) % shards


def shard_of_packed(pseudonym: str, shards: int) -> pl.Expr:
    return pl.col(pseudonym).bin.head(4).bin.reinterpret(dtype=pl.UInt32, endianness="big") % shards
