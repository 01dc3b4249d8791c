"""What a synthetic row can be about. An entry is a shared item, or a topic from whose tags new items are made."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import betainc

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray, expand_ranges
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.engagements.field_parsing.headers import ATTRIBUTES
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.privacy.packing import packed

# The most met entries are kept. It bounds the model's size.
MOST_ENTRIES = 30_000
# An entry's popularity over time is a beta distribution, read at this many periods.
PERIODS = 16
# An entry's rate of positives is shrunk towards its users' own by this many users.
PRIOR_USERS = 10
# The first tags of a made item are the topic's own, so that the item is on it.
OWN_TAGS = 2


class ColumnSampler:
    """Draws columns from the rows of a matrix, in proportion to their weights."""

    def __init__(self, weights: sparse.csr_array) -> None:
        scaled = sparse.diags_array(1 / weights.sum(axis=1).clip(1e-300)) @ weights
        scaled.sort_indices()
        self.starts, self.columns, self.bounds = scaled.indptr, scaled.indices, np.r_[0, scaled.data.cumsum()]

    def draw(self, row: IntArray, uniform: FloatArray) -> IntArray:
        """For each uniform draw, a column of its `row`. No such row may be empty."""
        start, stop = self.starts[row], self.starts[row + 1]
        low, high = self.bounds[start], self.bounds[stop]
        found = np.searchsorted(self.bounds, low + uniform * (high - low), side="right") - 1
        return self.columns[found.clip(start, stop - 1)].astype(np.int64)


class SeasonalSampler:
    """Draws an entry from each `source` row of the weights, among those that are current at its position."""

    def __init__(self, weights: sparse.csr_array, seasons: FloatArray) -> None:
        self.periods = [ColumnSampler(weights @ sparse.diags_array(season)) for season in seasons]

    def draw(self, source: IntArray, position: FloatArray, uniform: FloatArray) -> IntArray:
        period, entry = (position * PERIODS).astype(np.int64).clip(0, PERIODS - 1), np.zeros_like(source)
        for number, sampler in enumerate(self.periods):
            now = period == number
            entry[now] = sampler.draw(source[now], uniform[now])
        return entry


def item_entries(real: Shard, publishable: pl.DataFrame, tags: pl.DataFrame, crowd: int) -> pl.DataFrame:
    """`item`, `entry` and `published_id` for the real items that have an entry. Those with `tags` go by their topic."""
    items = real.items.select("item", "item_id", "published_id")
    whole = items.filter(pl.col("published_id").is_in(publishable["item_id"].implode()))
    rare = items.filter(pl.col("published_id").is_null()).join(tags, on="item_id", how="semi")
    rare = rare.join(main_topics(real.item_topics, "item"), on="item")
    named = pl.concat([whole, rare], how="diagonal").with_columns(
        name=pl.coalesce("published_id", pl.col("topic_id").cast(pl.String))
    )
    users = (
        real.observed.join(named, on="item").group_by("name").agg(n=pl.n_unique("user")).filter(pl.col("n") >= crowd)
    )
    kept = users.sort("n", "name").tail(MOST_ENTRIES).sort("name").with_row_index("entry")
    return named.join(kept, on="name").select("item", "item_id", "entry", "published_id")


@dataclass(frozen=True)
class Entries:
    items: pl.DataFrame
    """A row per entry: `item_id`, `text` and any attributes, all null where items are made."""
    topics: sparse.csr_array
    """Topics by entries: 1 where the entry is on the topic."""
    seasons: FloatArray
    """Periods by entries: popularity then, relative to all time."""
    appeal: FloatArray
    """How much more often than its users' other rows each entry is a positive."""
    tags: pl.Series
    tag_counts: sparse.csr_array
    """Entries by tags."""
    tags_per_item: FloatArray

    @classmethod
    def fit(
        cls,
        real: Shard,
        position: FloatArray,
        mapped: pl.DataFrame,
        publishable: pl.DataFrame,
        tags: pl.DataFrame,
        crowd: int,
    ) -> Self:
        """`position` is each observed row's in the calendar, and `mapped` is from `item_entries`."""
        ids = mapped.unique("entry").sort("entry").select(item_id="published_id")
        columns = [name for name in ("item_id", "text", *ATTRIBUTES) if name in publishable]
        items = ids.join(publishable.select(columns), on="item_id", how="left", maintain_order="left")
        rows = real.observed.with_columns(position=position, lead=pl.col("positive") - pl.mean("positive").over("user"))
        rows = rows.join(mapped.select("item", "entry"), on="item", maintain_order="left")
        # Each user counts once for an entry.
        pairs = rows.sort(keyed_random.bits_expr("one row", "user", "ts", "item")).unique(
            ["user", "entry"], keep="first"
        )
        pairs = pairs.sort("entry", "user")
        entry, n_users = pairs["entry"].to_numpy(), np.bincount(pairs["entry"])
        mean, square = (np.bincount(entry, pairs["position"] ** power) / n_users for power in (1, 2))
        appeal = np.bincount(entry, pairs["lead"]) / (n_users + PRIOR_USERS)

        on_topic = mapped.with_columns(n=pl.len().over("entry")).join(real.item_topics, on="item")
        on_topic = (
            on_topic.group_by("topic_id", "entry").agg(share=pl.len() / pl.first("n")).filter(pl.col("share") > 0.5)
        )
        topics = _matrix(on_topic.with_columns(n=1), "topic_id", "entry", (len(real.population.topics), len(items)))

        made = mapped.filter(pl.col("published_id").is_null()).join(tags, on="item_id")
        sizes = made.group_by("entry").agg(size=pl.len() / pl.n_unique("item"))
        uses = made.join(real.observed.select("item", "user"), on="item").group_by("entry", "tag", "user").len()
        # A user adds at most 3 to a tag's count.
        counts = uses.group_by("entry", "tag").agg(n=pl.col("len").clip(upper_bound=3).sum(), n_users=pl.len())
        counts = counts.filter(pl.col("n_users") >= pl.min_horizontal(crowd, pl.col("n_users").max().over("entry")))
        counts = counts.with_columns(column=pl.col("tag").rank("dense") - 1)
        names = counts["tag"].unique().sort()
        tag_counts = _matrix(counts, "entry", "column", (len(items), len(names)))
        per_item = np.bincount(sizes["entry"], sizes["size"], len(items)).astype(np.float64)
        return cls(items, topics, _seasons(mean, square - mean**2), appeal, names, tag_counts, per_item)

    @property
    def is_made(self) -> np.ndarray:
        return self.items["item_id"].is_null().to_numpy()

    def as_items(self, entry: IntArray, key: keyed_random.Bits) -> tuple[pl.Series, pl.DataFrame]:
        """Each row's packed `item_id`, and the distinct items. An item is made for each distinct key."""
        made = np.flatnonzero(self.is_made[entry])
        ids, whole = self.items["item_id"].gather(entry), self.items[np.unique(entry)].drop_nulls("item_id")
        if not len(made):
            return ids.str.decode("hex"), packed(whole)
        new = self._made_items(entry[made], key[made])
        items = pl.concat([whole, new.unique("item_id")], how="diagonal")
        return ids.scatter(made, new["item_id"]).str.decode("hex"), packed(items)

    def _made_items(self, entry: IntArray, key: keyed_random.Bits) -> pl.DataFrame:
        sizes = (self.tags_per_item[entry] + 2 * keyed_random.uniform("tags", key)).astype(np.int64).clip(1)
        row, nth = expand_ranges(np.zeros_like(sizes), sizes)
        own = self.tag_counts * self.tag_counts @ sparse.diags_array(1 / self.tag_counts.sum(axis=0))
        weights = sparse.vstack([own, self.tag_counts], format="csr")
        tag = ColumnSampler(weights).draw(
            entry[row] + len(self.items) * (nth >= OWN_TAGS), keyed_random.uniform("tag", key[row], nth)
        )
        chosen = pl.DataFrame({"row": row, "tag": tag}).unique(maintain_order=True)
        chosen = chosen.with_columns(text=("#" + self.tags).gather(chosen["tag"]))
        items = chosen.group_by("row", maintain_order=True).agg(pl.col("text").str.join(" "))
        halves = (keyed_random.opaque_ids(half, key).str.head(10) for half in ("made item", "its end"))
        return items.select("text", item_id=pl.concat_str(halves))


def _matrix(rows: pl.DataFrame, row: str, column: str, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((rows["n"].cast(pl.Float64), (rows[row], rows[column])), shape=shape)


def _seasons(mean: FloatArray, variance: FloatArray) -> FloatArray:
    """From two moments, so that no single user's time shows."""
    mean = mean.clip(0.5 / PERIODS, 1 - 0.5 / PERIODS)
    size = (mean * (1 - mean) / variance.clip(1 / PERIODS**2 / 4) - 1).clip(0.5)
    edges = np.linspace(0, 1, PERIODS + 1)[:, None]
    return np.diff(betainc(mean * size, (1 - mean) * size, edges), axis=0) * PERIODS + 1e-6
