"""Which users get a page when none is named."""

from collections.abc import Sequence

import polars as pl

from personaworlds.pipeline.release.report.reading import read_columns
from personaworlds.pipeline.release.report.runs import Run
from personaworlds.reader.release import Release, files_of, withheld_users

# Users are sharded by hash, so a few shards are a random sample, and a large release need not be read whole.
POOL_USERS = 1_000
# The columns that make a user's page varied, by table. A user scores a point for each distinct value in them.
VARIETY = {"claims": ("kind", "polarity", "dynamics"), "claim_states": ("state",), "stays": ("away",)}


def varied_users(release: Release, size: int, runs: Sequence[Run] = ()) -> list[str]:
    """The users of the pool with the most distinct values of `VARIETY`.

    Those whom the most runs answered come first, and then those with questions, since a page can show more of them.
    """
    files, withheld = files_of(release), withheld_users(release).implode()
    asked = [run.results["user_id"] for run in runs] + [read_columns(files, "questions", ["user_id"])["user_id"]]
    priority = pl.concat([users.unique() for users in asked]).value_counts(name="priority")
    priority = priority.filter(~pl.col("user_id").is_in(withheld))
    wanted = set(priority.filter(pl.col("priority") == pl.max("priority"))["user_id"])
    n_wanted, first_parts = min(size, len(wanted)), set(map(files.shard_of, wanted))
    parts: list[pl.DataFrame] = []
    for part in sorted(range(release.manifest["shards"]), key=lambda part: part not in first_parts):
        parts.append(_variety(release, part).filter(~pl.col("user_id").is_in(withheld)))
        n_wanted -= len(wanted.intersection(parts[-1]["user_id"]))
        if n_wanted <= 0 and sum(map(len, parts)) >= max(POOL_USERS, size):
            break
    pool = pl.concat(parts).join(priority, on="user_id", how="left")
    pool = pool.sort("priority", "variety", "user_id", descending=[True, True, False], nulls_last=True)
    return pool["user_id"].head(size).to_list()


def _variety(release: Release, part: int) -> pl.DataFrame:
    def read(table: str, *columns: str) -> pl.DataFrame:
        return pl.DataFrame(files_of(release).read(table, [part], ["user_id", *columns]))

    points = [read("users").with_columns(variety=pl.lit(0, pl.Int64))]
    for table, columns in VARIETY.items():
        distinct = pl.sum_horizontal(pl.col(name).drop_nulls().n_unique() for name in columns)
        points.append(read(table, *columns).group_by("user_id").agg(variety=distinct.cast(pl.Int64)))
    return pl.concat(points).group_by("user_id").sum()
