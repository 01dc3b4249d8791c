"""Drops an interest whose evidence mostly overlaps a stronger one's. Nothing is merged, so nothing chains."""

import polars as pl

from personaworlds.schemas.vocabulary import Link

# A stance with this much of its support inside a stronger one is the same taste under another name.
EXPLAINED = 0.5
# One with this much inside a broader stance, which stands without it, refines that one.
CONTAINED = 0.8


def set_apart(stances: pl.DataFrame, support: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The stances that no stronger one explains, and `refines` links among them. `support` is `claim`, `obs`."""
    ranks = stances.select(
        "claim", rank=pl.struct(pl.col("weighted_p").fill_null(float("inf")), "pair").rank("ordinal")
    )
    support = support.select("claim", "obs", size=pl.len().over("claim")).filter(pl.col("obs").is_duplicated())
    support = support.join(ranks, on="claim")
    shared = support.join(support.select("obs", other="claim", other_rank="rank"), on="obs")
    explained = (
        shared.filter(pl.col("other_rank") < pl.col("rank"))
        .group_by("claim")
        .agg(share=pl.col("obs").n_unique() / pl.col("size").first())
        .filter(pl.col("share") >= EXPLAINED)
    )
    links = (
        shared.filter(pl.col("other_rank") > pl.col("rank"))
        .group_by("claim", "other")
        .agg(share=pl.len() / pl.col("size").first())
        .filter(pl.col("share") >= CONTAINED)
        .join(explained, on="claim", how="anti")
        .join(explained, left_on="other", right_on="claim", how="anti")
        .select("claim", "other", relation=pl.lit(Link.REFINES.value))
    )
    return stances.join(explained, on="claim", how="anti", maintain_order="left"), links
