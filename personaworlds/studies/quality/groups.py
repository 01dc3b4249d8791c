"""Users split at the median, by how much their interests change and by how active they are."""

import polars as pl

from personaworlds.schemas.vocabulary import Dynamics, Kind

STEADY = (Dynamics.REINFORCED.value, Dynamics.UNKNOWN.value)
# For each column, the names of the users at or under its median and of those above.
SPLITS = {"change": ("steady", "changing"), "n_observed": ("quiet", "active")}


def user_groups(profiles: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """Two rows for each of these users, one from each split: `user_id` and `group`."""
    changed = ~pl.col("dynamics").is_in(STEADY)
    change = claims.filter(kind=Kind.INTEREST).group_by("user_id").agg(change=changed.mean())
    users = profiles.join(change, on="user_id", how="left").with_columns(pl.col("change").fill_null(0)).sort("user_id")
    return pl.concat(
        users.filter((pl.col(column) > pl.col(column).median()) == above).select("user_id", group=pl.lit(name))
        for column, names in SPLITS.items()
        for above, name in zip((False, True), names, strict=True)
    )
