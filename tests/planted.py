"""Shards whose topics are given rather than learned, so that tests of claims do not depend on the topic model."""

from dataclasses import replace
from hashlib import sha256

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import POSITIVE
from personaworlds.transforms.claims import with_interest_model
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.periods import PeriodCounts, count_by_period, period_starts
from personaworlds.transforms.engagements.shard import TIME, PopulationStats, make_shard
from personaworlds.transforms.simulation import simulate


def pseudonym(raw):
    return sha256(raw.encode()).hexdigest()[:20]


def shard_of(rows, item_topics, sensitive=(), dates_only=False, seed=0, parents=None, starts=None):
    """From standard rows, and `object_id`, `name` for each topic of an item. `parents` maps names to names."""
    names = rows["user_id"].unique()
    engagements = rows.select(
        pl.col("user_id").replace_strict(names, [pseudonym(name) for name in names]),
        ts=(pl.col("interaction_time").cast(pl.Int64) * 1_000_000).cast(TIME),
        item_id="object_id",
        signal="interaction_type",
        text="object_text",
        user_text=pl.lit(None, pl.String),
        platform=pl.lit(None, pl.String),
    )
    items = engagements.group_by("item_id").agg(
        pl.col("text").min(),
        n_users=pl.col("user_id").n_unique(),
        n_events=pl.len().cast(pl.Int64),
        n_positive=pl.col("signal").is_in(POSITIVE).sum().cast(pl.Int64),
    )
    items = items.with_columns(tags=pl.lit([], pl.List(pl.String)), sensitive=pl.col("item_id").is_in(list(sensitive)))
    on_topic = item_topics.select(item_id="object_id", label="name").join(items, on="item_id")
    topics = (
        on_topic.select(pl.col("label").unique())
        .sort("label")
        .with_columns(
            topic_id=pl.int_range(pl.len()),
            detail=pl.lit(None, pl.String),
            domain=pl.lit("other"),
            item_kind=pl.lit("posts"),
            claimable=True,
            sensitive=pl.col("label").is_in(list(sensitive)),
        )
    )
    labels = topics["label"].to_list()
    above = [[labels.index(parents[label])] if label in (parents or {}) else [] for label in labels]
    topics = topics.with_columns(parent_ids=pl.Series(above, dtype=pl.List(pl.Int64)))
    on_topic = on_topic.join(topics.select("label", "topic_id"), on="label").select("item_id", "topic_id", weight=1.0)
    topics = catalogue.with_counts(topics, catalogue.topic_counts(items, on_topic))
    events = catalogue.user_item_events(engagements)
    starts = period_starts(events.group_by("day").len()) if starts is None else starts
    periods = PeriodCounts.of(count_by_period(events, on_topic, starts), starts, len(topics))
    totals = len(names), len(rows), items["n_positive"].sum()
    shard = make_shard(
        engagements, items, on_topic, PopulationStats(topics, pl.DataFrame(), *totals, dates_only, periods), seed
    )
    return replace(shard, population=with_interest_model(shard, Settings()))


def planted_shard(spec):
    feed = simulate(spec)
    item_topics = feed.truth["item_topics"].join(feed.truth["topics"], on="topic")
    return shard_of(feed.rows, item_topics, dates_only=spec.dates_only), feed
