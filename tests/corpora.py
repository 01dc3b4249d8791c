"""Small corpora with known topics, in made-up words that no embedder or taxonomy knows."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.text.languages import language_shares
from personaworlds.transforms.text.tags import extract_tags
from personaworlds.transforms.topics import Embedder, LogSample, assign_topics, learn_topics, load_taxonomy

LEXICAL = Embedder.lexical()
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def items_of(texts, **columns):
    items = pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), **columns})
    defaults = {"sensitive": False, "n_events": 1, "n_users": 1}
    return items.with_columns(
        item_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(6),
        tags=extract_tags(items["text"]),
        **{name: value for name, value in defaults.items() if name not in columns},
    )


def learn(items, embedder=LEXICAL, taxonomy=None, events=None, **settings):
    """`events` has `user_id` and `item_id`. By default nothing is known of who saw what."""
    events = items.select("item_id", user_id="item_id").clear() if events is None else events
    sample = LogSample(items, events, len(items), list(language_shares(items["text"])))
    return learn_topics(sample, embedder, load_taxonomy(taxonomy), TopicsSettings(**settings))


def placed(items, model=None, embedder=LEXICAL):
    """The items that have a topic, with its columns."""
    model = model or learn(items, embedder)
    places = assign_topics(items, model).join(model.topics, on="topic_id")
    return places.join(items.drop("sensitive"), on="item_id").sort("item_id", "topic_id")


def sibling_feed(n_items, n_topics, siblings=4, shared_tags=0, generic_tags=1, off_topic=0.3, seed=0):
    """Each item has 2 to 4 of its topic's 8 tags, its family's tag, and generic, one-off and stray ones."""
    random = np.random.default_rng(seed)

    def words(*shape):
        return np.array(["".join(random.choice(SYLLABLES, 4)) for _ in range(np.prod(shape))]).reshape(shape)

    tags, parents, generic = words(n_topics, 8), words(n_topics), words(10)
    tags[:, :shared_tags] = tags[np.arange(n_topics) // siblings * siblings, :shared_tags]
    truth = random.integers(n_topics, size=n_items)
    texts = []
    for topic, one_off in zip(truth, words(n_items), strict=True):
        own = random.choice(tags[topic], random.integers(2, 5), replace=False)
        stray = random.choice(tags.ravel(), int(random.random() < off_topic))
        mixed = [*own, parents[topic // siblings], *random.choice(generic, generic_tags), *stray, one_off]
        texts.append(" ".join(f"#{tag}" for tag in mixed))
    return items_of(texts, truth=truth)


def labels_by_text(items, **settings):
    found = placed(items, learn(items, **settings)).group_by("text").agg("label")
    return {text: set(labels) for text, labels in found.rows()}
