"""Which users get a page when none is named."""

import polars as pl

from personaworlds.reader.release import Release, files_of, withheld_users

# Users are sharded by hash, so the first shards are a random sample, and a large release need not be read whole.
POOL_USERS = 1_000
# The columns that make a user's page varied, by table. A user scores a point for each distinct value in them.
VARIETY = {"claims": ("kind", "polarity", "dynamics"), "claim_states": ("state",), "stays": ("away",)}


def varied_users(release: Release, size: int) -> list[str]:
    """The users of the pool with the most distinct values of `VARIETY`, the most varied first."""
    pool: list[pl.DataFrame] = []
    for part in range(release.manifest["shards"]):
        pool.append(_variety(release, part))
        if sum(map(len, pool)) >= max(POOL_USERS, size):
            break
    known = pl.concat(pool).filter(~pl.col("user_id").is_in(withheld_users(release).implode()))
    return known.sort("variety", "user_id", descending=[True, False])["user_id"].head(size).to_list()


def _variety(release: Release, part: int) -> pl.DataFrame:
    def read(table: str, *columns: str) -> pl.DataFrame:
        return pl.DataFrame(files_of(release).read(table, [part], ["user_id", *columns]))

    points = [read("users").with_columns(variety=pl.lit(0, pl.Int64))]
    for table, columns in VARIETY.items():
        distinct = pl.sum_horizontal(pl.col(name).drop_nulls().n_unique() for name in columns)
        points.append(read(table, *columns).group_by("user_id").agg(variety=distinct.cast(pl.Int64)))
    return pl.concat(points).group_by("user_id").sum()
