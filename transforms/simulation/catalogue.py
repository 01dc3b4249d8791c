"""The items of a simulated feed. An item's topic and text follow from its number, so none is ever stored."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.simulation.spec import FeedSpec
from personaworlds.transforms.simulation.vocabulary import english, made_up, made_up_words

# Popularity falls with rank, so that the top topic is about twenty times as common as the last.
POPULARITY_OFFSET, POPULARITY_DECAY = 8, 0.9
# Within a topic a few items are very popular and most are seen once.
ITEM_SKEW = 2.5
# One in this many of a topic's items has each motive's cue: a tag that shows the motive.
CUE_PERIOD = 30
# The shares of the items that carry each kind of tag.
PARENT_SHARE, RARE_SHARE, OFF_TOPIC_SHARE = 0.8, 0.4, 0.2
COMMONEST_SHARE, GENERIC_SHARE = 0.6, 0.3
COMMONEST_TAGS, RARE_TAGS = 5, 30_000
# How many different orders of a topic's tags there are.
TAG_ORDERS = 64
# A tag has its usual spelling this often, and otherwise any of the three that `spellings` gives.
SPELLINGS, USUAL_SPELLING = 3, 0.7


def spellings(tag: str) -> tuple[str, str, str]:
    return "#" + tag.title().replace(" ", ""), "#" + tag.replace(" ", ""), "#" + tag


class SimulatedCatalogue:
    """Items are numbered topic after topic, and each topic's number of items is proportional to its popularity."""

    def __init__(self, spec: FeedSpec) -> None:
        self.seed = spec.seed
        self.vocabulary = made_up(spec.seed) if spec.made_up_words else english()
        topics = self.vocabulary.topics
        rank = np.random.default_rng(spec.seed).permutation(len(topics))
        weight = (rank + POPULARITY_OFFSET) ** -POPULARITY_DECAY
        self.popularity = weight / weight.sum()
        self.group = np.unique([topic.parent for topic in topics], return_inverse=True)[1]
        self.n_items = np.maximum(1, np.round(self.popularity * spec.catalogue_size)).astype(np.int64)
        self.first_item = np.cumsum(self.n_items) - self.n_items
        # Every tag by kind. They are numbered in this order.
        self._kinds: dict[str, Sequence[str]] = {
            "own": [tag for topic in topics for tag in topic.tags],
            "parent": [topic.parent for topic in topics],
            "off topic": [tag for topic in topics if not topic.sensitive for tag in topic.tags],
            "commonest": self.vocabulary.generic[:COMMONEST_TAGS],
            "generic": self.vocabulary.generic[COMMONEST_TAGS:],
            **self.vocabulary.cues,
            "rare": made_up_words(RARE_TAGS, syllables=4, seed=self.seed),
        }
        # A null, then every tag in every spelling.
        spelled = (spelling for kind in self._kinds.values() for tag in kind for spelling in spellings(tag))
        self._spelled = pl.Series([None, *spelled], dtype=pl.String)

    def topics(self) -> pl.DataFrame:
        rows = [(topic.tags[0], topic.parent, list(topic.tags), topic.sensitive) for topic in self.vocabulary.topics]
        frame = pl.DataFrame(rows, schema=["name", "parent", "tags", "sensitive"], orient="row")
        return frame.select(pl.int_range(pl.len()).alias("topic"), pl.all())

    def pick(self, topic: IntArray, cue: IntArray, rng: np.random.Generator) -> IntArray:
        """Draws an item on each topic. Unless `cue` is negative, it has a tag that shows the motive with that index."""
        n_items = self.n_items[topic]
        position = (rng.random(len(topic)) ** ITEM_SKEW * n_items).astype(np.int64)
        cued = position // CUE_PERIOD * CUE_PERIOD + CUE_PERIOD - 1 - cue
        return self.first_item[topic] + np.where((cue >= 0) & (cued < n_items), cued, position)

    def topic_of(self, item: IntArray) -> IntArray:
        return np.searchsorted(self.first_item, item, side="right") - 1

    def texts(self, item: IntArray) -> pl.Series:
        tags = [self._spell(tag, slot, item) for slot, tag in enumerate(self._tags(item))]
        return pl.select(pl.concat_str(tags, separator=" ", ignore_nulls=True)).to_series()

    def _tags(self, item: IntArray) -> list[IntArray]:
        """For each position in the text, every item's tag there as its number in `_kinds`, or -1."""
        topic, kinds = self.topic_of(item), self._kinds
        sizes = np.array([len(tags) for tags in kinds.values()])
        first = dict(zip(kinds, np.cumsum(sizes) - sizes, strict=True))

        def draw_tag(kind: str, share: float) -> IntArray:
            draw = keyed_random.uniform(kind, self.seed, item) / share
            return np.where(draw < 1, first[kind] + (draw * len(kinds[kind])).astype(np.int64), -1)

        own = self._own_tags(item, topic)
        cue = CUE_PERIOD - 1 - (item - self.first_item[topic]) % CUE_PERIOD
        cues = [draw_tag(motive, 1) for motive in self.vocabulary.cues]
        return [
            own[0],
            np.where(keyed_random.uniform("parent", self.seed, item) < PARENT_SHARE, first["parent"] + topic, -1),
            own[1],
            draw_tag("off topic", OFF_TOPIC_SHARE),
            own[2],
            draw_tag("commonest", COMMONEST_SHARE),
            own[3],
            np.select([cue == number for number in range(len(cues))], cues, -1),
            draw_tag("rare", RARE_SHARE),
            draw_tag("generic", GENERIC_SHARE),
        ]

    def _own_tags(self, item: IntArray, topic: IntArray) -> IntArray:
        """Four rows of distinct tags of each item's topic. An item has the first two to four, and -1 for the rest."""
        sizes = np.array([len(topic.tags) for topic in self.vocabulary.topics])
        orders = [np.random.default_rng(order).permutation(sizes.max()) for order in range(TAG_ORDERS)]
        first_four = np.array([[order[order < size][:4] for order in orders] for size in range(4, sizes.max() + 1)])
        tags = first_four[sizes[topic] - 4, keyed_random.below(TAG_ORDERS, "tag order", self.seed, item)].T
        wanted = np.arange(4)[:, None] < 2 + keyed_random.below(3, "own tags", self.seed, item)
        return np.where(wanted, tags + (np.cumsum(sizes) - sizes)[topic], -1)

    def _spell(self, tag: IntArray, slot: int, item: IntArray) -> pl.Series:
        draw = keyed_random.uniform("spelling", self.seed, item, slot)
        spelling = np.where(draw < USUAL_SPELLING, tag % 2, (draw * 1000).astype(np.int64) % SPELLINGS)
        return self._spelled.gather(np.where(tag < 0, 0, 1 + tag * SPELLINGS + spelling)).alias(str(slot))
