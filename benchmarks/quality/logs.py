"""The logs that quality is measured on, and the product's own path from them to topics."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from personaworlds.pipeline.inputs import plan_inputs, read_items, read_split
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.engagements.shard import TIME, Shard
from personaworlds.transforms.in_memory import whole_log_as_shard
from personaworlds.transforms.privacy.keys import pseudonyms
from personaworlds.transforms.simulation import Feed
from personaworlds.transforms.text.tags import extract_tags
from personaworlds.transforms.topics import Embedder, assign_topics

KEY = b"a key for measuring, which guards nothing"


@dataclass(frozen=True)
class Prepared:
    shard: Shard
    item_topics: pl.DataFrame
    """`item_id`, `topic_id`, also for items that occur only in later rows."""
    item_tags: pl.DataFrame
    """`item_id`, `tag`, likewise."""


def with_pseudonyms(frame: pl.DataFrame) -> pl.DataFrame:
    """Puts the release's ids in place of the log's."""
    if "user_id" in frame.columns:
        frame = frame.with_columns(user_id=pseudonyms(frame["user_id"], "user", KEY))
    if "object_id" in frame.columns:
        frame = frame.with_columns(item_id=pseudonyms(frame["object_id"], "item", KEY))
    return frame


def simulated_rows(feed: Feed) -> pl.DataFrame:
    nothing = pl.lit(None, pl.String)
    ts = (pl.col("interaction_time") * 1_000_000).cast(TIME)
    return feed.rows.select(
        "user_id", "object_id", "object_text", ts=ts, signal="interaction_type", user_text=nothing, platform=nothing
    )


def read_rows(log: Path, catalogue: Path | None = None) -> pl.DataFrame:
    plan = plan_inputs([str(log)], catalogue and str(catalogue), Settings())
    rows = pl.concat(batch.rows for split in plan.splits for batch in read_split(split, plan))
    if catalogue:
        texts = pl.concat(batch.rows for split in plan.item_splits for batch in read_items(split, plan))
        rows = rows.drop("object_text").join(texts, on="object_id", maintain_order="left")
    return rows


def read_if_present(folder: Path, *names: str) -> list[pl.DataFrame]:
    """The log, or none with a note."""
    for name in names:
        if not (folder / name).exists():
            print(f"Left out: {folder.name}/{name} is not in {folder.parent}.", file=sys.stderr)
            return []
    return [read_rows(*(folder / name for name in names))]


def shuffled(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Every row keeps its user, time and signal, and gets another row's item."""
    items = rows.select("object_id", "object_text")
    return rows.with_columns(items[np.random.default_rng(seed).permutation(len(rows))])


def prepare(rows: pl.DataFrame, embedder: Embedder, later: pl.DataFrame | None = None) -> Prepared:
    """With default settings. The items of `later` rows are given topics, but have no part in learning them."""
    shard, model = whole_log_as_shard(rows, KEY, embedder, Settings())
    items = shard.items.select("item_id", "tags")
    item_topics = shard.item_topics.select(
        item_id=items["item_id"].gather(shard.item_topics["item"]), topic_id="topic_id"
    )
    if later is not None:
        unmet = (
            with_pseudonyms(later).select("item_id", text="object_text").unique().join(items, on="item_id", how="anti")
        )
        unmet = unmet.sort("item_id").with_columns(tags=extract_tags(unmet.sort("item_id")["text"]))
        assigned = assign_topics(unmet, model).select("item_id", "topic_id")
        item_topics = pl.concat([item_topics, assigned], how="vertical_relaxed")
        items = pl.concat([items, unmet.select(items.columns)])
    return Prepared(shard, item_topics, items.select("item_id", tag="tags").explode("tag").drop_nulls())
