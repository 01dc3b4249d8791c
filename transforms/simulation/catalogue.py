"""The items of a simulated feed. An item's topic and text follow from its number, so none is ever stored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.simulation.spec import FeedSpec
from personaworlds.transforms.simulation.vocabulary import english, made_up, made_up_words

# Popularity falls with rank, so that the top topic is about twenty times as common as the last.
POPULARITY_OFFSET, POPULARITY_DECAY = 8, 0.9
# Within a topic a few items are hits and most are seen once.
HIT_SKEW = 2.5
# Of every so many items in a topic, one has each flavour.
FLAVOUR_PERIOD = 30
# The parts of the items that carry each kind of tag.
PARENT_SHARE, RARE_SHARE, OFF_TOPIC_SHARE = 0.8, 0.4, 0.2
COMMONEST_SHARE, GENERIC_SHARE = 0.6, 0.3
COMMONEST_TAGS, RARE_TAGS = 5, 30_000
# The orders in which a topic's tags can come.
DEALS = 64
# A tag is mostly spelled its usual way, and otherwise in any of the three.
SPELLINGS, USUAL_SPELLING = 3, 0.7


def spellings(tag: str) -> tuple[str, str, str]:
    return "#" + tag.title().replace(" ", ""), "#" + tag.replace(" ", ""), "#" + tag


class Catalogue:
    """Items are numbered topic after topic, each topic's stock in proportion to its popularity."""

    def __init__(self, spec: FeedSpec) -> None:
        self.seed = spec.seed
        self.vocabulary = made_up(spec.seed) if spec.made_up_words else english()
        topics = self.vocabulary.topics
        rank = np.random.default_rng(spec.seed).permutation(len(topics))
        weight = (rank + POPULARITY_OFFSET) ** -POPULARITY_DECAY
        self.popularity = weight / weight.sum()
        self.group = np.unique([topic.parent for topic in topics], return_inverse=True)[1]
        self.stock = np.maximum(1, np.round(self.popularity * spec.catalogue_size)).astype(np.int64)
        self.first_item = np.cumsum(self.stock) - self.stock

    def topics(self) -> pl.DataFrame:
        rows = [(topic.tags[0], topic.parent, list(topic.tags), topic.sensitive) for topic in self.vocabulary.topics]
        frame = pl.DataFrame(rows, schema=["name", "parent", "tags", "sensitive"], orient="row")
        return frame.select(pl.int_range(pl.len()).alias("topic"), pl.all())

    def pick(self, topic: IntArray, flavour: IntArray, rng: np.random.Generator) -> IntArray:
        """An item on each topic, of the given flavour unless that is negative."""
        stock = self.stock[topic]
        place = (rng.random(len(topic)) ** HIT_SKEW * stock).astype(np.int64)
        flavoured = place // FLAVOUR_PERIOD * FLAVOUR_PERIOD + FLAVOUR_PERIOD - 1 - flavour
        return self.first_item[topic] + np.where((flavour >= 0) & (flavoured < stock), flavoured, place)

    def topic_of(self, item: IntArray) -> IntArray:
        return np.searchsorted(self.first_item, item, side="right") - 1

    def texts(self, item: IntArray) -> pl.Series:
        tags = [self._spell(tag, slot, item) for slot, tag in enumerate(self._tags(item))]
        return pl.select(pl.concat_str(tags, separator=" ", ignore_nulls=True)).to_series()

    def _tags(self, item: IntArray) -> list[IntArray]:
        """For each place in the text, every item's tag there as its number in `_kinds`, or -1."""
        topic, kinds = self.topic_of(item), self._kinds
        sizes = np.array([len(tags) for tags in kinds.values()])
        first = dict(zip(kinds, np.cumsum(sizes) - sizes, strict=True))

        def sometimes(kind: str, share: float) -> IntArray:
            spin = keyed_random.uniform(kind, self.seed, item) / share
            return np.where(spin < 1, first[kind] + (spin * len(kinds[kind])).astype(np.int64), -1)

        own = self._own_tags(item, topic)
        flavour = FLAVOUR_PERIOD - 1 - (item - self.first_item[topic]) % FLAVOUR_PERIOD
        flavours = [sometimes(motive, 1) for motive in self.vocabulary.flavours]
        return [
            own[0],
            np.where(keyed_random.uniform("parent", self.seed, item) < PARENT_SHARE, first["parent"] + topic, -1),
            own[1],
            sometimes("off topic", OFF_TOPIC_SHARE),
            own[2],
            sometimes("commonest", COMMONEST_SHARE),
            own[3],
            np.select([flavour == number for number in range(len(flavours))], flavours, -1),
            sometimes("rare", RARE_SHARE),
            sometimes("generic", GENERIC_SHARE),
        ]

    def _own_tags(self, item: IntArray, topic: IntArray) -> IntArray:
        """Four rows of tags, of which each item has the first two to four: different ones of its topic's."""
        sizes = np.array([len(topic.tags) for topic in self.vocabulary.topics])
        deals = [np.random.default_rng(deal).permutation(sizes.max()) for deal in range(DEALS)]
        hands = np.array([[deal[deal < size][:4] for deal in deals] for size in range(4, sizes.max() + 1)])
        tags = hands[sizes[topic] - 4, keyed_random.below(DEALS, "tag order", self.seed, item)].T
        wanted = np.arange(4)[:, None] < 2 + keyed_random.below(3, "own tags", self.seed, item)
        return np.where(wanted, tags + (np.cumsum(sizes) - sizes)[topic], -1)

    def _spell(self, tag: IntArray, slot: int, item: IntArray) -> pl.Series:
        spin = keyed_random.uniform("spelling", self.seed, item, slot)
        spelling = np.where(spin < USUAL_SPELLING, tag % 2, (spin * 1000).astype(np.int64) % SPELLINGS)
        return self._spelled.gather(np.where(tag < 0, 0, 1 + tag * SPELLINGS + spelling)).alias(str(slot))

    @cached_property
    def _kinds(self) -> dict[str, Sequence[str]]:
        """Every tag by kind. They are numbered in this order."""
        vocabulary = self.vocabulary
        return {
            "own": [tag for topic in vocabulary.topics for tag in topic.tags],
            "parent": [topic.parent for topic in vocabulary.topics],
            "off topic": [tag for topic in vocabulary.topics if not topic.sensitive for tag in topic.tags],
            "commonest": vocabulary.generic[:COMMONEST_TAGS],
            "generic": vocabulary.generic[COMMONEST_TAGS:],
            **vocabulary.flavours,
            "rare": made_up_words(RARE_TAGS, syllables=4, seed=self.seed),
        }

    @cached_property
    def _spelled(self) -> pl.Series:
        """A null, then every tag in every spelling."""
        tags = (tag for kind in self._kinds.values() for tag in kind)
        return pl.Series([None, *(spelled for tag in tags for spelled in spellings(tag))], dtype=pl.String)
