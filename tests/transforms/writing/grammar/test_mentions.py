import polars as pl

from personaworlds.transforms.writing.grammar.mentions import quotable_topics


def test_a_topic_that_may_not_be_named_is_not_named_through_its_parent():
    rows = [
        ("home", ["home", "knob", "insulin pens", "rugs"], True, False),
        ("KNOB", ["knob"], False, False),
        ("insulin pens", ["insulin pens"], True, True),
        ("rugs", ["rugs"], True, False),
        ("rugs and knobs", ["rugs", "knob"], False, False),
    ]
    topics = pl.DataFrame(rows, ["label", "terms", "claimable", "sensitive"], orient="row").with_columns(n_items=5)
    assert quotable_topics(topics).select("label", "terms").rows() == [("home", ["home", "rugs"]), ("rugs", ["rugs"])]
