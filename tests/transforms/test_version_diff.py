from datetime import datetime

import polars as pl

from personaworlds.transforms.version_diff import claim_changes, match_topics, row_changes, shared_members, stances


def topics(*terms):
    return pl.DataFrame({"topic_id": range(len(terms)), "label": [t[0] for t in terms], "terms": terms})


def members(*items):
    rows = [(topic, item) for topic, letters in enumerate(items) for item in letters]
    return pl.DataFrame(rows, schema={"topic_id": pl.Int64, "item_id": pl.String}, orient="row")


def claims(*rows, renumbered=None):
    """Each row is a topic, a polarity and a last state."""
    frame = pl.DataFrame(rows, schema=["topic", "polarity", "state"], orient="row").with_columns(
        user_id=pl.lit("u"),
        claim_id=pl.int_range(pl.len()),
        kind=pl.lit("interest"),
        trait=pl.lit(None, pl.String),
        topic_ids=pl.concat_list("topic"),
        statement=pl.format("{} {}", "polarity", "topic"),
        valid_from=datetime(2026, 1, 1),
    )
    return stances(frame, frame.select("claim_id", "valid_from", "state"), renumbered)


def test_topics_match_by_items_or_terms_and_never_by_id():
    old = topics(["nba", "dunk"], ["bread", "yeast"], ["chess", "gambit"])
    new = topics(["baking", "loaf"], ["nba", "dunk", "hoops"], ["surfing", "waves"])
    shared = shared_members(members("ab", "cde", "fgh"), members("cd", "xy", "hijk"), "item_id")
    assert match_topics(old, new, shared) == {0: 1, 1: 0}


def test_a_topic_that_split_matches_its_most_similar_part():
    shared = shared_members(members("abcde"), members("ab", "cde"), "item_id")
    assert match_topics(topics(["sport"]), topics(["golf"], ["tennis"]), shared) == {0: 1}


def test_claims_are_gained_lost_reversed_or_kept():
    old = claims(*((topic, "like", "active") for topic in range(4)), renumbered={0: 7, 1: 8, 2: 9})
    new = claims(
        (7, "like", "faded"),
        (8, "dislike", "active"),
        (9, "like", "superseded"),
        (9, "dislike", "active"),
        (3, "like", "active"),
    )
    assert claim_changes(old, new).drop("user_id").rows() == [
        ("gained", None, "like 3"),
        ("kept", None, "like 7"),
        ("lost", "like 3", None),
        ("reversed", "like 1", "dislike 8"),
        ("reversed", "like 2", "dislike 9"),
    ]


def test_equal_rows_count_one_by_one():
    assert row_changes(pl.DataFrame({"a": [1, 1, 1, 2]}), pl.DataFrame({"a": [1, 2, 3]})) == {"added": 1, "removed": 2}
