"""Small made-up shards with plain claims, and the lives generated around them."""

from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha256

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import POSITIVE, Signal
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.catalogue import user_item_events
from personaworlds.transforms.engagements.periods import PeriodCounts, count_by_period, period_starts
from personaworlds.transforms.engagements.related_topics import related_topics
from personaworlds.transforms.engagements.shard import TIME, PopulationStats, make_shard
from personaworlds.transforms.world.context.world_context import build_context
from personaworlds.transforms.world.life import generate_life

ENGAGEMENTS = pl.Schema(
    {
        "user_id": pl.String(),
        "ts": TIME,
        "item_id": pl.String(),
        "signal": pl.String(),
        "user_text": pl.String(),
        "platform": pl.String(),
    }
)
START = datetime(2026, 3, 2, tzinfo=UTC)
ITEMS_PER_TOPIC = 40
LABELS = (
    *("the NBA", "Pilates", "sushi", "heavy metal", "horror films", "chess", "fantasy novels", "photography"),
    *("pottery", "streetwear", "houseplants", "camping", "reptiles", "beach holidays", "electric cars"),
    *("3D printing", "spaceflight", "marketing", "real estate", "parenting", "memes", "the law", "chemotherapy"),
    "zorbling",
)
SENSITIVE = LABELS.index("chemotherapy")


def pseudonym(name):
    return sha256(name.encode()).hexdigest()[:20]


def topics():
    return pl.DataFrame({"label": LABELS, "domain": [str(domain) for domain in Domain]}).with_columns(
        topic_id=pl.int_range(pl.len()),
        detail=pl.lit(None, pl.String),
        terms=pl.concat_list(pl.col("label").str.to_lowercase().str.replace("the ", "")),
        category="label",
        parent_ids=pl.lit([], pl.List(pl.Int64)),
        claimable=True,
        item_kind=pl.lit("posts"),
        sensitive=pl.int_range(pl.len()) == SENSITIVE,
        **dict.fromkeys(("n_items", "n_events", "n_positive"), ITEMS_PER_TOPIC),
    )


@cache
def catalogue():
    """Hashtag posts, but for the films, which have titles. One item of each topic is scrubbed."""
    items = topics().join(pl.DataFrame({"nth": range(ITEMS_PER_TOPIC)}), how="cross").sort("topic_id", "nth")
    text = (
        pl.when(pl.col("nth") == 0)
        .then(pl.lit("Ask <PERSON>"))
        .when(pl.col("domain") == Domain.SCREEN)
        .then(pl.format("Cellar Door {} (1999) | Horror", "nth"))
        .otherwise("#" + pl.col("terms").list.first() + " #fyp")
    )
    return items.select(
        "topic_id", "sensitive", "n_events", "n_positive", n_users=5, text=text, tags="terms"
    ).with_columns(item_id=pl.Series(pseudonym(f"item {n}") for n in range(items.height)))


def engagements(users=12, rows=200, days=28, signals=tuple(Signal)):
    """Each user likes three topics, dislikes one, and is awake from an hour of their own."""
    frames = []
    for user in range(users):
        rng = np.random.default_rng(user)
        own = rng.permutation(len(LABELS))[:4]
        topic = np.where(rng.random(rows) < 0.6, rng.choice(own, rows), rng.integers(len(LABELS), size=rows))
        liked = np.isin(topic, own[:3]) | ((topic != own[3]) & (rng.random(rows) < 0.5))
        signal = np.where(liked, rng.choice([0, 1, 1, 1], rows), rng.choice([2, 2, 2, 3], rows))
        second = rng.integers(days, size=rows) * 86400 + (user * 5 % 24) * 3600 + rng.integers(14 * 3600, size=rows)
        log = {
            "user_id": pseudonym(f"user {user}"),
            "ts": pl.Series((int(START.timestamp()) + second) * 10**6).cast(TIME),
            "item_id": catalogue()["item_id"][topic * ITEMS_PER_TOPIC + rng.integers(ITEMS_PER_TOPIC, size=rows)],
            "signal": pl.Series(list(map(str, signals)))[signal % len(signals)],
            "user_text": None,
            "platform": None,
        }
        frames.append(pl.DataFrame(log).cast(ENGAGEMENTS))
    return pl.concat(frames)


def shard_of(log, items=None, seed=0, with_topics=True):
    items = catalogue() if items is None else items
    hits = items.filter(~pl.col("sensitive"))[1::13]
    trending = hits.select("item_id", "text", "tags", "n_users").with_columns(
        day=pl.Series((START + timedelta(days=n % 28)).date() for n in range(hits.height))
    )
    kept = slice(None if with_topics else 0)
    item_topics = items.select("item_id", "topic_id", weight=1.0)[kept]
    events = user_item_events(log)
    starts = period_starts(events.group_by("day").len())
    population = PopulationStats(
        topics=topics()[kept],
        trending=trending[kept],
        n_users=log["user_id"].n_unique(),
        n_events=log.height,
        n_positive=log.height // 2,
        dates_only=False,
        periods=PeriodCounts.of(count_by_period(events, item_topics, starts), starts, len(topics()[kept])),
        related_topics=related_topics(topics()[kept], item_topics),
    )
    return make_shard(log, items.drop("topic_id"), item_topics, population, seed)


def claims_of(shard):
    """A claim for each topic with twelve events of one sign, active from the fifth. Every third fades at its tenth."""
    evidence = (
        shard.observed.join(shard.item_topics, on="item")
        .join(shard.users, on="user")
        .with_columns(
            polarity=pl.when(pl.col("signal").is_in(POSITIVE)).then(pl.lit("like")).otherwise(pl.lit("dislike"))
        )
        .with_columns(claim_id=pl.format("{}-{}-{}", "user_id", "topic_id", "polarity"), relation=pl.lit("supports"))
        .filter(pl.len().over("claim_id") >= 12)
        .sort("obs")
    )
    after = pl.col("ts") + timedelta(microseconds=1)
    claims = evidence.group_by("user", "claim_id", "polarity", "topic_id", maintain_order=True).agg(
        valid_from=after.slice(4, 1).first(), valid_to=after.slice(9, 1).first()
    )
    active = claims.with_columns(pl.when(pl.col("topic_id") % 3 == 0).then("valid_to"), state=pl.lit("active"))
    faded = active.drop_nulls("valid_to").with_columns(
        valid_from="valid_to", valid_to=pl.lit(None, TIME), state=pl.lit("faded")
    )
    return Claims(
        claims=claims.select(
            *("user", "claim_id", "polarity"),
            kind=pl.lit("interest"),
            dynamics=pl.when(pl.col("topic_id") % 3 == 1).then(pl.lit("emerging")).otherwise(pl.lit("unknown")),
            topic_ids=pl.concat_list("topic_id"),
            sensitive=pl.col("topic_id") == SENSITIVE,
        ),
        evidence=evidence.select("user", "claim_id", "obs", "relation"),
        states=pl.concat([active, faded]).select("user", "claim_id", "valid_from", "valid_to", "state"),
        links=pl.DataFrame(),
    )


def world_context(shard=None, **settings):
    shard = shard or shard_of(engagements())
    return build_context(shard, claims_of(shard), Settings(**settings))


def life(shard=None, **settings):
    shard = shard or shard_of(engagements())
    return generate_life(shard, claims_of(shard), Settings(**settings))
