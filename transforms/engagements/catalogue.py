"""Aggregates the population's engagements by item and topic. Each function takes any partition of the items."""

from collections import Counter

import numpy as np
import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.schemas.vocabulary import POSITIVE
from personaworlds.transforms.arrays import is_group_start
from personaworlds.transforms.privacy.categories import redact_categories
from personaworlds.transforms.privacy.derived_text import without_unsafe_forms
from personaworlds.transforms.privacy.item_text import redact_items
from personaworlds.transforms.text.tags import extract_tags

COUNTS = ("n_items", "n_events", "n_positive")

# A feed's trending list is short, and an item with fewer than `TRENDING_USERS` users would identify them.
TRENDING_PER_DAY = 5
TRENDING_USERS = 3


def user_item_events(engagements: pl.DataFrame) -> pl.DataFrame:
    """`item_id`, `user_id`, `day` and `positive` for each engagement."""
    day, positive = pl.col("ts").dt.date(), pl.col("signal").is_in(POSITIVE)
    return engagements.select("item_id", "user_id", day=day, positive=positive)


def count_items(events: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """The counts and text of each item that has an engagement. The rest of a catalogue is never published."""
    # An item with several texts takes the smallest, so the order of rows does not matter.
    smallest = texts.group_by("item_id").agg(pl.col("text").min())
    return (
        events.group_by("item_id")
        .agg(n_users=pl.col("user_id").n_unique(), n_events=pl.len(), n_positive=pl.col("positive").sum())
        .cast({pl.UInt32: pl.Int64})
        .join(smallest, on="item_id", how="left")
        .with_columns(pl.col("text").fill_null(""))
        .sort("item_id")
    )


def term_users(restricted: pl.DataFrame, events: pl.DataFrame, settings: PrivacySettings) -> pl.DataFrame:
    """For each restricted term, up to `privacy.crowd` of the users who saw it: enough to show k-anonymity."""
    seen = restricted.join(events.select("item_id", "user_id"), on="item_id")
    return seen.group_by("term").agg(pl.col("user_id").unique().head(settings.crowd)).explode("user_id")


def k_anonymous_terms(all_term_users: pl.DataFrame | pl.LazyFrame, settings: PrivacySettings) -> pl.Series:
    """The terms that at least `privacy.crowd` distinct users saw, from every partition's `term_users`."""
    users = all_term_users.lazy().group_by("term").agg(pl.col("user_id").n_unique())
    return users.filter(pl.col("user_id") >= settings.crowd).collect()["term"].sort()


def redact(
    items: pl.DataFrame, restricted: pl.DataFrame, k_anonymous: pl.Series, settings: PrivacySettings
) -> pl.DataFrame:
    """Items as they may be published, with `tags`, `sensitive` and the reason, if any, for which they are `dropped`."""
    redacted = redact_items(items.select("item_id", "text", "n_users"), k_anonymous, settings, restricted)
    items = items.drop("text").join(redacted, on="item_id").sort("item_id")
    if "categories" in items:
        items = redact_categories(items, k_anonymous, settings)
    return items.with_columns(tags=without_unsafe_forms(extract_tags(items["text"])))


def screen_by_topic(
    items: pl.DataFrame, item_topics: pl.DataFrame, topics: pl.DataFrame, settings: PrivacySettings
) -> pl.DataFrame:
    """Marks each item on a sensitive topic as `sensitive`, and as `dropped` if the settings say so."""
    flagged = item_topics.join(topics.filter("sensitive"), on="topic_id", how="semi")["item_id"]
    items = items.with_columns(pl.col("sensitive") | pl.col("item_id").is_in(flagged.implode()))
    if settings.sensitive != "drop":
        return items
    return items.with_columns(pl.col("dropped").fill_null(pl.when("sensitive").then(pl.lit("sensitive"))))


def kept(items: pl.DataFrame) -> pl.DataFrame:
    return items.filter(pl.col("dropped").is_null()).drop("dropped")


def dropped_rows(items: pl.DataFrame) -> Counter[str]:
    """How many engagements are dropped with their item, by reason."""
    return Counter(dict(items.drop_nulls("dropped").group_by("dropped").agg(pl.col("n_events").sum()).iter_rows()))


def main_topics(item_topics: pl.DataFrame, item: str = "item_id") -> pl.DataFrame:
    """Each item's one topic with the highest `weight`. `item` names the column that identifies an item."""
    rows = item_topics.select(item, "weight", pl.col("topic_id").cast(pl.Int64))
    rows = rows if rows[item].is_sorted() else rows.sort(item)
    opens = is_group_start(rows[item].rle_id().to_numpy())
    starts, weight, topic = np.flatnonzero(opens), rows["weight"].to_numpy(), rows["topic_id"].to_numpy()
    is_best = weight == np.maximum.reduceat(weight, starts)[opens.cumsum() - 1]
    best = np.minimum.reduceat(np.where(is_best, topic, topic.max(initial=0)), starts)
    return rows.select(item)[starts].with_columns(topic_id=best)


def topic_counts(items: pl.DataFrame, item_topics: pl.DataFrame) -> pl.DataFrame:
    """Each topic's `COUNTS`, and in `n_main` the events on the items whose main topic it is."""
    items = items.select("item_id", "n_events", "n_positive", n_items=pl.lit(1, pl.Int64))
    items = items.join(main_topics(item_topics).rename({"topic_id": "main"}), on="item_id")
    n_main = pl.col("n_events").filter(pl.col("main") == pl.col("topic_id")).sum()
    return item_topics.join(items, on="item_id").group_by("topic_id").agg(pl.col(COUNTS).sum(), n_main=n_main)


def with_counts(topics: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """The `topics` table with the sums of every partition's `topic_counts`."""
    names = (*COUNTS, "n_main")
    totals = counts.group_by("topic_id").agg(pl.col(names).sum())
    topics = topics.drop(names, strict=False).join(totals, on="topic_id", how="left")
    return topics.with_columns(pl.col(names).fill_null(0)).sort("topic_id")


def trending(items: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    popular = items.filter(pl.col("n_users") >= TRENDING_USERS, ~pl.col("sensitive"))
    positives = events.filter("positive").join(popular, on="item_id", how="semi")
    by_day = positives.group_by("day", "item_id").agg(n_users=pl.col("user_id").n_unique().cast(pl.Int64))
    candidates = by_day.filter(pl.col("n_users") >= TRENDING_USERS)
    return top_trending(candidates.join(popular.select("item_id", "text", "tags"), on="item_id"))


def top_trending(candidates: pl.DataFrame) -> pl.DataFrame:
    ranked = candidates.sort("day", "n_users", "item_id", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over("day") < TRENDING_PER_DAY)
