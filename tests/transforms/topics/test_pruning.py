import polars as pl

from personaworlds.transforms.topics import TopicModel
from personaworlds.transforms.topics.overrides import Override, override_topics
from personaworlds.transforms.topics.pruning import prune, usage_of


def model_of(topics, parents=None):
    """From each topic's label, phrases and votes."""
    names = {"detail": None, "category": None, "domain": "other", "sensitive": False, "claimable": True}
    rule = {"item_kind": "posts", "requires": [], "n_examples": 5, "centre": [], "reach": None}
    rows = [
        {"topic_id": topic, "label": label, "terms": phrases, "parent_ids": (parents or {}).get(topic, [])}
        for topic, (label, phrases, _) in enumerate(topics)
    ]
    table = pl.DataFrame([row | names | rule for row in rows])
    votes = [(term, topic, vote) for topic, (*_, said) in enumerate(topics) for term, vote in said.items()]
    terms = pl.DataFrame(votes, ["term", "topic_ids", "votes"], orient="row").group_by("term").agg(pl.all())
    terms = terms.with_columns(weight=1.0, shares="votes", evidence="votes")
    return TopicModel.from_tables({"topics": table, "topic_rules": table, "topic_terms": terms})


def pruned(model, *tags, overrides=()):
    items = pl.DataFrame({"item_id": tags, "text": [f"#{tag}" for tag in tags], "tags": [[tag] for tag in tags]})
    return prune(model, override_topics(overrides, model.topics).record, usage_of(model, items))


def test_a_lost_phrase_leaves_the_topics_that_list_it_and_takes_those_that_it_names():
    model, record = pruned(
        model_of(
            [
                ("sports", ["sports", "apple bobbing", "boxing"], {"sport": 1.0, "boxing": 1.0}),
                ("apple bobbing", ["apple bobbing"], {"applebobbing": 1.0}),
                ("boxing and bobbing", ["boxing", "apple bobbing"], {"boxing": 1.0, "applebobbing": 1.0}),
                ("boxing", ["boxing", "southpaws"], {"boxing": 1.0, "southpaw": 0.5}),
            ],
            parents={1: [2], 2: [0], 3: [2]},
        ),
        "boxing",
        "sports",
    )
    assert model.topics.select("label", "terms", "parent_ids", "claimable").rows() == [
        ("sports", ["sports", "boxing"], [], True),
        ("removed topic 1", [], [], False),
        ("removed topic 2", [], [], False),
        ("boxing", ["boxing"], [0], True),
    ]
    assert model.terms.select("term", "topic_ids").rows() == [("boxing", [0, 3]), ("sport", [0])]
    assert record["learned_label"].equals(model.topics["label"])


def test_a_phrase_that_is_no_term_stays_only_if_an_item_has_it():
    model = model_of([("farming", ["farming", "goat yoga", "hay bales", "Farm: The Movie"], {"farming": 1.0})])
    items = pl.DataFrame({"item_id": "a", "text": "Farm: The Movie", "tags": [["farming", "HayBales"]]})
    left, _ = prune(model, override_topics((), model.topics).record, usage_of(model, items))
    assert left.topics["terms"].to_list() == [["farming", "hay bales", "Farm: The Movie"]]


def test_a_topic_merged_into_a_removed_one_follows_that_ones_fate():
    model = model_of([(name, [name], {name: 1.0}) for name in ("judo", "polo", "golf", "sumo", "yoga")])
    merges = [("judo", "polo"), ("polo", "golf"), ("sumo", "yoga")]
    overrides = [Override(1, topic, "", target, False, False) for topic, target in merges]
    _, record = pruned(model, "judo", "golf", "sumo", overrides=[*overrides, Override(2, "yoga", "", "", True, False)])
    assert record.select("merged_into", "blocked").rows() == [
        (2, False),
        (None, True),
        (None, False),
        *[(None, True)] * 2,
    ]


def test_a_log_that_has_everything_changes_nothing_and_one_that_has_nothing_leaves_nothing():
    model = model_of([("judo", ["judo"], {"judo": 1.0}), ("polo", ["polo"], {"polo": 1.0})])
    same, _ = pruned(model, "judo", "polo")
    assert all(table.equals(model.tables()[name]) for name, table in same.tables().items())
    empty, _ = pruned(model, "golf")
    assert empty.terms.is_empty() and not empty.topics["claimable"].any()
