from collections import Counter

import polars as pl

from personaworlds.transforms.tasks.twins import CLAIM_COLUMNS, find_twins

SCHEMA = dict.fromkeys(CLAIM_COLUMNS, pl.String) | {"topic_ids": pl.List(pl.Int64)}


def claims_of(interests):
    """From `{"a": "+1 -2 ~3"}`: a likes topic 1, dislikes 2, and liked 3 until that was reversed."""
    rows = [
        (
            user.zfill(20),
            user + interest,
            "interest",
            "dislike" if interest[0] == "-" else "like",
            [int(interest[1:])],
            "reversed" if interest[0] == "~" else "reinforced",
        )
        for user, own in interests.items()
        for interest in own.split()
    ]
    habits = [(user.zfill(20), f"{user} habit", "habit", None, [], "reinforced") for user in interests]
    return pl.DataFrame(rows + habits, SCHEMA, orient="row")


def twins_of(user, interests):
    claims = claims_of(interests)
    rows = find_twins([user.zfill(20)], claims, claims).drop("user_id").rows()
    return {distance: (twin.lstrip("0"), *rest) for distance, twin, *rest in rows}


def test_twins_match_the_cosines():
    # With four interests each, the cosine is (agreements - disagreements) / 4. Halfway from 0.75 to -0.5 is 0.125.
    interests = {"a": "+1 +2 +3 -4", "b": "+1 +2 +3 +5", "c": "+1 +2 +6 +7", "d": "+1 +6 +7 +8", "e": "-1 +4 +8 +9"}
    assert twins_of("a", interests) == {
        "nearest": ("b", 0.75, ["a-4"], ["b+5"]),
        "middle": ("d", 0.25, ["a+2", "a+3", "a-4"], ["d+6", "d+7", "d+8"]),
        "far": ("e", -0.5, ["a+1", "a+2", "a+3", "a-4"], ["e+4", "e+8", "e+9", "e-1"]),
    }


def test_a_reversed_interest_counts_as_it_ended():
    assert twins_of("a", {"a": "~1 -1", "b": "-1", "c": "+1"}) == {
        "nearest": ("b", 1.0, ["a~1"], []),
        "far": ("c", -1.0, ["a-1"], []),
    }


def test_a_user_without_interests_has_twins_but_is_nobodys():
    assert twins_of("a", {"a": "", "b": "+1"}) == {"nearest": ("b", 0.0, [], ["b+1"])}
    assert twins_of("b", {"a": "", "b": "+1"}) == twins_of("a", {"a": ""}) == {}


def test_ties_are_spread_and_depend_on_no_order_or_batch():
    claims = claims_of({f"{number:x}": f"+{number}" for number in range(1, 41)})
    users = claims["user_id"].unique().sort().to_list()
    together = find_twins(users, claims, claims)
    assert max(Counter(together.filter(distance="far")["twin_id"]).values()) <= 5
    alone = [find_twins([user], claims.filter(user_id=user), claims.reverse()) for user in users]
    assert pl.concat(alone).equals(together)
