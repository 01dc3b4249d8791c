"""Limits the tasks of a user, by type and in all, so that adding a type leaves the other types' tasks alone."""

import polars as pl

# A type gets at most one of this many shares of `tasks.per_user`. The quota also sets the query times, and through
# them every task's id.
EQUAL_SHARES = 20
# These first types fill `tasks.per_user` in turn. Do not raise this when adding a type.
FIRST_TYPES = 32
PAIR = 2


def type_quota(per_user: int) -> int:
    """The most tasks of one type for one user."""
    return max(per_user // EQUAL_SHARES, PAIR)


def within_quotas(cases: pl.DataFrame, per_user: int) -> pl.DataFrame:
    """Drops duplicate cases, then those over their type's quota, then those over `per_user`. Pairs stay whole.

    The first types fill `per_user` round-robin, so that a tight limit still leaves some of each. Each later
    type gets only the room that all earlier ones leave.
    """
    size = pl.col("len")
    priority = pl.col("type_number").clip(lower_bound=FIRST_TYPES)
    kept = (
        cases.group_by("user", "type_number", "dedup_key", "case")
        .len()
        .sort("case")
        .filter(pl.struct("user", "type_number", "dedup_key").is_first_distinct())
        .with_columns(n_of_type=size.cum_sum().over("user", "type_number"))
        .filter(pl.col("n_of_type") <= type_quota(per_user))
        .sort(priority, pl.col("n_of_type") // size, "case")
        .filter(size.cum_sum().over("user") <= per_user)
    )
    return cases.join(kept, on="case", how="semi")
