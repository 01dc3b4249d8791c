"""The topics that all users share."""

from enum import StrEnum

import pyarrow as pa

from personaworlds.schemas.table import FLAG, INTEGER, INTEGERS, REAL, TEXT, TEXTS, Column, Table


class Domain(StrEnum):
    """The broad groups of categories, on which the wording of chats, posts and calendar entries is keyed."""

    SPORTS = "sports"
    FITNESS = "fitness"
    FOOD = "food"
    MUSIC = "music"
    SCREEN = "screen"
    GAMES = "games"
    BOOKS = "books"
    ARTS = "arts"
    CRAFTS = "crafts"
    STYLE = "style"
    HOME = "home"
    OUTDOORS = "outdoors"
    ANIMALS = "animals"
    TRAVEL = "travel"
    VEHICLES = "vehicles"
    TECHNOLOGY = "technology"
    LEARNING = "learning"
    WORK = "work"
    MONEY = "money"
    FAMILY = "family"
    HUMOUR = "humour"
    SOCIETY = "society"
    WELLBEING = "wellbeing"
    OTHER = "other"


ITEM_KINDS = (
    "posts",
    "videos",
    "films",
    "shows",
    "books",
    "games",
    "music",
    "products",
    "groceries",
    "recipes",
    "questions",
    "news",
)

_REALS = pa.list_(pa.field("element", REAL))

POPULATION_COUNTS = ("n_items", "n_events", "n_positive")
"""The columns of `topics` that each build counts anew, also when it reuses the topics."""

TOPICS = Table(
    "topics",
    "truth",
    "Overlapping topics learned from the items' text, with the population's counts.",
    ("topic_id",),
    (
        Column("topic_id", INTEGER, "Counts from 0. A version that continues another keeps its ids."),
        Column("label", TEXT, "A name that reads well inside a sentence."),
        Column("detail", TEXT, "A narrower theme that many of its items share; null without one.", nullable=True),
        Column("terms", TEXTS, "Its most telling tags or words, best first."),
        Column("category", TEXT, "Its category in the taxonomy; null where none fits.", nullable=True),
        Column("domain", TEXT, "Its category's broad group; `other` without a category.", vocabulary=Domain),
        Column("sensitive", FLAG, "Whether it concerns health, sexuality, religion, politics or the like."),
        Column("n_items", INTEGER, "Items on the topic."),
        Column("n_events", INTEGER, "Observed events on those items, over all users."),
        Column("n_positive", INTEGER, "Those of them with a positive signal."),
        Column(
            "parent_ids",
            INTEGERS,
            "The nearest broader topics that hold most of its items.",
            references="topics.topic_id",
            default=[],
        ),
        Column("claimable", FLAG, "Whether it may support a claim; false without a good name.", default=True),
        Column(
            "item_kind",
            TEXT,
            "What the log's items are, which sets the wording of claims.",
            vocabulary=ITEM_KINDS,
            default="posts",
        ),
    ),
)

ITEM_TOPICS = Table(
    "item_topics",
    "truth",
    "Which items are on which topic. An item that fits none has no row.",
    ("item_id", "topic_id"),
    (
        Column("item_id", TEXT, "The item.", references="items.item_id"),
        Column("topic_id", INTEGER, "The topic.", references="topics.topic_id"),
        Column("weight", REAL, "How well the item fits, above 0 and up to 1."),
    ),
)

TOPIC_RULES = Table(
    "topic_rules",
    "truth",
    "What places items on each topic, besides the votes in `topic_terms`.",
    ("topic_id",),
    (
        Column("topic_id", INTEGER, "The topic.", references="topics.topic_id"),
        Column("requires", TEXTS, "The terms that an item must have together, for a mix of attributes; else empty."),
        Column("n_examples", INTEGER, "Sampled items that it was learned from; null if unknown.", nullable=True),
        Column("centre", INTEGERS, "Its direction among the owner's embeddings, at length 1,024; else empty."),
        Column("reach", REAL, "The least cosine with `centre` at which an item joins.", nullable=True),
    ),
)

TOPIC_TERMS = Table(
    "topic_terms",
    "truth",
    "The recurring tags and phrases that place items on topics.",
    ("term",),
    (
        Column("term", TEXT, "A tag or phrase in lower case, without spaces, hyphens or a plural's ending."),
        Column("weight", REAL, "Its rarity: up to 1, and less for a common term."),
        Column("topic_ids", INTEGERS, "The topics that it speaks for.", references="topics.topic_id"),
        Column("shares", _REALS, "For each of them, the share of the term's items that are on it."),
        Column("evidence", _REALS, "For each of them, log(1 + how many times as common the term is there)."),
        Column("votes", _REALS, "For each of them, its vote. An item is on a topic when its terms' votes reach 1."),
    ),
)

TABLES = (TOPICS, ITEM_TOPICS, TOPIC_RULES, TOPIC_TERMS)
