import polars as pl
import pytest

from personaworlds.transforms.writing.mentions import mention, quotable_topics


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


@pytest.mark.parametrize(
    ("text", "tags", "sensitive", "expected"),
    [
        ("Matrix, The (1999) | Action|Sci-Fi", ["action"], False, ("The Matrix", "action")),
        ("#fyp #Sourdough", ["fyp", "sourdough"], False, (None, "sourdough")),
        ("We should leave before anybody notices.", [], False, (None, None)),
        ("Ask <PERSON> #tips", ["tips"], False, (None, None)),
        ("Shop.com Deals", [], False, (None, None)),
        ("Philadelphia (1993) | Drama", ["drama"], True, (None, None)),
        ("", [], False, (None, None)),
    ],
)
def test_only_what_can_be_quoted_is_mentioned(text, tags, sensitive, expected):
    items = pl.DataFrame({"text": [text], "tags": pl.Series([tags], dtype=pl.List(pl.String)), "sensitive": sensitive})
    assert mention(items).row(0) == expected
