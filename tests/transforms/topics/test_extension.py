from dataclasses import replace

import polars as pl

from personaworlds.transforms.topics import assign_topics
from personaworlds.transforms.topics.extension import with_new_topics
from tests.transforms.topics.test_pruning import model_of

OLD = model_of([("sports", ["sports"], {"sport": 1.0, "boxing": 1.0}), ("jazz", ["jazz"], {"jazz": 1.0})])


def items_of(*posts):
    tags = [post.split() for post in posts]
    texts = [" ".join(f"#{tag}" for tag in each) for each in tags]
    return pl.DataFrame({"item_id": [str(n) for n in range(len(tags))], "text": texts, "tags": tags})


def test_only_a_new_subject_gets_a_topic_and_the_next_id():
    items = items_of(*["boxing"] * 4, *["sport"] * 4, *["jazz bebop"] * 3, *["sport curling"] * 2, "tea")
    learned = model_of(
        [
            ("bebop", ["bebop"], {"bebop": 1.0}),  # The items of `jazz`.
            ("boxing", ["boxing"], {"boxing": 1.0}),  # An old term, regrouped.
            ("curling", ["curling"], {"curling": 1.0}),
            ("Tea", ["tea"], {"tea": 1.0}),  # The label that an old topic had before it was renamed.
        ]
    )
    model = with_new_topics(OLD, learned, items, pl.Series(["tea"]))
    assert model.topics.select("topic_id", "label", "parent_ids").rows() == [
        (0, "sports", []),
        (1, "jazz", []),
        (2, "curling", [0]),
    ]
    placed = assign_topics(items, model).select("item_id", "topic_id")
    assert placed.filter(pl.col("topic_id") < 2).equals(assign_topics(items, OLD).select("item_id", "topic_id"))
    assert placed.filter(topic_id=2)["item_id"].to_list() == ["11", "12"]
    assert with_new_topics(model, learned, items, pl.Series(["tea"])) is model


def test_a_sensitive_topic_is_added_even_if_its_terms_are_old():
    learned = model_of([("head injuries", ["boxing"], {"boxing": 1.0})])
    learned = replace(learned, topics=learned.topics.with_columns(sensitive=True))
    model = with_new_topics(OLD, learned, items_of("boxing", "boxing", "jazz"), OLD.topics["label"])
    assert model.topics["sensitive"].to_list() == [False, False, True]
