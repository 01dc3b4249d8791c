import polars as pl

from personaworlds.transforms.text.tags import extract_tags
from personaworlds.transforms.topics import TopicModel, assign_topics

REQUIRES = {
    "1990s comedies": ["genre:comedy", "decade:1990"],
    "older sci-fi comedies": ["genre:comedy", "genre:sci-fi", "before:1980"],
    "the Toy Story films": ["series:Toy Story"],
    "baking": [],
}


def test_a_format_1_model_places_items_by_its_facets_by_its_name_and_by_two_of_its_terms():
    topics = pl.DataFrame({"topic_id": range(4), "label": list(REQUIRES), "requires": list(REQUIRES.values())})
    topics = topics.with_columns(
        **dict.fromkeys(("detail", "category", "n_examples", "centre", "reach")),
        terms=pl.concat_list("label"),
        domain=pl.lit("other"),
        sensitive=False,
    )
    terms = pl.DataFrame({"term": ["cookies", "sourdough"], "weight": 1.0}).with_columns(
        topic_ids=[3], shares=[0.9], evidence=[2.0]
    )
    model = TopicModel.from_tables({"topics": topics, "topic_rules": topics, "topic_terms": terms})
    texts = pl.Series(
        [
            "Toy Story (1995) | Animation|Comedy",
            "Sleeper (1973) | Comedy|Sci-Fi",
            "Airplane! (1980) | Comedy",
            "#sourdough #cookies",
            "#cookies #privacy",
            "#Baking",
        ]
    )
    placed = assign_topics(pl.DataFrame({"item_id": [*"abcdef"], "text": texts, "tags": extract_tags(texts)}), model)
    assert placed.select("item_id", "topic_id").rows() == [("a", 0), ("a", 2), ("b", 1), ("d", 3), ("f", 3)]
    assert model.topics.select("claimable", "item_kind", "parent_ids").rows() == [(True, "posts", [])] * 4
