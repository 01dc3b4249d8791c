import polars as pl

from personaworlds.transforms.engagements.related_topics import related_topics

TOPICS = {
    "Asia": ([], "abcdefghij"),
    "Laos": ([0], ""),
    "Vientiane": ([1], ""),
    "visas": ([], "abkl"),
    "trains": ([], "cmnop"),
    "trains and ferries": ([], ""),
}


def test_ancestors_overlapping_topics_and_those_with_a_term_in_common_are_related():
    labels = list(TOPICS)
    topics = pl.DataFrame({"topic_id": range(6), "parent_ids": [parents for parents, _ in TOPICS.values()]})
    topics = topics.with_columns(terms=pl.Series(labels).str.split(" and "))
    places = [(item, topic) for topic, (_, items) in enumerate(TOPICS.values()) for item in items]
    pairs = set(related_topics(topics, pl.DataFrame(places, ["item_id", "topic_id"], orient="row")).rows())
    assert {(labels[a], labels[b]) for a, b in pairs if a < b} == {
        *(("Asia", "Laos"), ("Asia", "Vientiane"), ("Laos", "Vientiane")),
        *(("Asia", "visas"), ("trains", "trains and ferries")),
    }
    assert pairs == {(b, a) for a, b in pairs} | {(topic, topic) for topic in range(6)}
