"""Foresight: how well the likes found in the start of each history predict the rest of it."""

from typing import NamedTuple
from zlib import crc32

import polars as pl

from benchmarks.quality.logs import shuffled
from personaworlds.schemas.vocabulary import POSITIVE

# Shorter histories cannot be split, and a longer one would be much of the sample.
LEAST_ROWS, MOST_ROWS = 30, 3_000
# Keeps a log's two builds to about a minute.
SAMPLE_ROWS = 120_000
EARLIER_SHARE = 0.7
# Spans of time with equally many rows. Comparing within one keeps a fashion from passing for a taste.
PERIODS = 20
# So few that a filler user has no tastes to speak of.
ROWS_PER_FILLER = 20


class Foresight(NamedTuple):
    with_like: float
    """The share of the sampled users who have a like."""
    likes: float
    """Liked topics per sampled user."""
    foresight: float
    """The hit rate less the base rate, averaged over the users who have a later positive."""
    lift: float | None
    """The mean hit rate over the mean base rate; None if that is 0."""


def split_histories(rows: pl.DataFrame) -> pl.DataFrame:
    """A sample of whole histories, in order, with each row's `position`, `period` and whether it is `earlier`."""
    sizes = rows.group_by("user_id").len().filter(pl.col("len").is_between(LEAST_ROWS, MOST_ROWS))
    users = sizes.sort(_hash(pl.col("user_id")), "user_id").filter(pl.col("len").cum_sum() <= SAMPLE_ROWS)
    # Ids often follow the catalogue's order, so they must not decide which of an instant's rows are the earlier.
    tie = _hash(pl.col("user_id") + "/" + pl.col("object_id"))
    return (
        rows.join(users, on="user_id", how="semi")
        .with_columns(tie=tie)
        .sort("user_id", "ts", "tie", pl.col("signal").cast(pl.String))
        .with_row_index("position")
        .with_columns(
            earlier=(pl.int_range(pl.len()) < EARLIER_SHARE * pl.len()).over("user_id"),
            period=PERIODS * (pl.col("ts").rank("min") - 1) // pl.len(),
        )
    )


def shuffled_within_periods(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    periods = rows.partition_by("period")
    return pl.concat(shuffled(period, seed + number) for number, period in enumerate(periods)).sort("position")


def training_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """The earlier rows, and one row under a filler user for each other item, which would otherwise have no topics."""
    is_unseen = ~pl.col("earlier").any().over("object_id")
    unseen = rows.filter(is_unseen).sort("tie", "object_id", "position").filter(pl.col("object_id").is_first_distinct())
    fillers = "filler-" + (pl.int_range(pl.len()) // ROWS_PER_FILLER).cast(pl.String)
    return pl.concat([rows.filter("earlier"), unseen.with_columns(user_id=fillers)])


def score(rows: pl.DataFrame, likes: pl.DataFrame, item_topics: pl.DataFrame) -> Foresight:
    """Scores `likes` (`user_id`, `subject`) on the split `rows`, given `item_topics` (`item_id`, `subject`).

    Only a user's first positive on an item counts. The hit rate is the share of their later ones that are on a liked
    topic. The base rate is that share among other users' positives, in the periods of those later ones.
    """
    likes = likes.join(rows, on="user_id", how="semi").unique()
    liked = likes.join(item_topics, on="subject").select("user_id", "item_id", hit=True).unique()
    positives = (
        rows.filter(pl.col("signal").is_in(POSITIVE))
        .unique(["user_id", "item_id"], keep="first")
        .join(liked, on=["user_id", "item_id"], how="left")
        .with_columns(pl.col("hit").fill_null(False))
    )
    by_user = (
        positives.filter(~pl.col("earlier"))
        .join(_base_rates(positives, liked), on=["user_id", "period"])
        .group_by("user_id")
        .agg(pl.col("hit", "base_rate").mean())
    )
    hit_rate, base_rate = by_user.select(pl.col("hit", "base_rate").mean().fill_null(0)).row(0)
    n_users = rows["user_id"].n_unique()
    lift = hit_rate / base_rate if base_rate else None
    return Foresight(likes["user_id"].n_unique() / n_users, len(likes) / n_users, hit_rate - base_rate, lift)


def _base_rates(positives: pl.DataFrame, liked: pl.DataFrame) -> pl.DataFrame:
    """By `user_id` and `period`, the share of other users' positives that are on the user's `liked` items."""
    rates = []
    for (period,), rows in positives.group_by("period"):
        on_liked = liked.join(rows.group_by("item_id").len(), on="item_id").group_by("user_id").agg(all=pl.sum("len"))
        own = rows.group_by("user_id").agg(own=pl.sum("hit"), others=len(rows) - pl.len())
        rate = (pl.col("all").fill_null(0) - pl.col("own")) / pl.col("others").clip(1)
        rates.append(own.join(on_liked, on="user_id", how="left").select("user_id", period=period, base_rate=rate))
    return pl.concat(rates)


def _hash(texts: pl.Expr) -> pl.Expr:
    return texts.map_elements(lambda text: crc32(text.encode()), return_dtype=pl.Int64)
