"""The build's stages up to a shard, without Beam: the same functions in the same order, on a log in memory."""

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.claims import with_interest_model
from personaworlds.transforms.engagements import anonymize, catalogue
from personaworlds.transforms.engagements.periods import PeriodCounts, count_by_period, period_starts
from personaworlds.transforms.engagements.related_topics import related_topics
from personaworlds.transforms.engagements.shard import PopulationStats, Shard, make_shard
from personaworlds.transforms.engagements.user_sample import sample_users
from personaworlds.transforms.privacy.categories import restricted_category_terms
from personaworlds.transforms.privacy.item_text import restricted_terms
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.text.languages import language_shares
from personaworlds.transforms.topics import (
    SAMPLE_SIZE,
    Embedder,
    LogSample,
    TopicModel,
    assign_topics,
    learn_topics,
    load_taxonomy,
)


def whole_log_as_shard(
    rows: pl.DataFrame, key: bytes, embedder: Embedder, settings: Settings
) -> tuple[Shard, TopicModel]:
    """Builds one shard and the topic model from a whole log, given as the columns of `standard_rows`."""
    anonymous, texts = anonymize.anonymize(rows, key, settings)
    engagements, _ = anonymize.deduplicate_and_shift(anonymous, key, settings, anonymize.is_dates_only(anonymous))

    events = unpacked(catalogue.user_item_events(engagements))
    items = redacted_items(catalogue.count_items(events, unpacked(texts)), events, settings.privacy)
    sampled = sample_users(engagements, len(rows))
    sample = LogSample(items.head(SAMPLE_SIZE), unpacked(sampled), len(items), list(language_shares(items["text"])))
    model = learn_topics(sample, embedder, load_taxonomy(), settings.topics)
    return shard_on_topics(engagements, sampled, items, model, settings), model


def redacted_items(items: pl.DataFrame, events: pl.DataFrame, privacy: PrivacySettings) -> pl.DataFrame:
    """The counted items that the settings keep, without the terms that too few users saw."""
    terms = restricted = restricted_terms(items, privacy)
    if "categories" in items:
        terms = pl.concat([terms, restricted_category_terms(items, privacy)])
    k_anonymous = catalogue.k_anonymous_terms(catalogue.term_users(terms, events, privacy), privacy)
    return catalogue.kept(catalogue.redact(items, restricted, k_anonymous, privacy))


def shard_on_topics(
    engagements: pl.DataFrame, sampled: pl.DataFrame, items: pl.DataFrame, model: TopicModel, settings: Settings
) -> Shard:
    """All the engagements as one shard, with the model of interests fitted to the `sampled` ones."""
    events = unpacked(catalogue.user_item_events(engagements))
    topics = model.tables()["topics"]
    item_topics = assign_topics(items, model)
    items = items.with_columns(dropped=pl.lit(None, pl.String))
    items = catalogue.kept(catalogue.screen_by_topic(items, item_topics, topics, settings.privacy))

    starts = period_starts(events.group_by("day").len())
    by_period = count_by_period(events.join(items, on="item_id", how="semi"), item_topics, starts)
    items, item_topics, trending = packed(items), packed(item_topics), catalogue.trending(items, events)
    sampled_item_topics = item_topics.join(items, on="item_id", how="semi").join(sampled, on="item_id", how="semi")
    population = PopulationStats(
        topics=catalogue.with_counts(topics, catalogue.topic_counts(items, item_topics)),
        trending=trending,
        n_users=engagements["user_id"].n_unique(),
        n_events=int(items["n_events"].sum()),
        n_positive=int(items["n_positive"].sum()),
        dates_only=anonymize.is_dates_only(engagements),
        periods=PeriodCounts.of(by_period, starts, len(topics)),
        related_topics=related_topics(topics, sampled_item_topics),
    )
    population = with_interest_model(make_shard(sampled, items, item_topics, population, settings.seed), settings)
    return make_shard(engagements, items, item_topics, population, settings.seed)
