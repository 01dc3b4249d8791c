"""The five dimensions, the groups and the correlations, worked out on paper."""

from datetime import timedelta

import polars as pl
import pytest

from personaworlds.studies.quality.correlations import correlations
from personaworlds.studies.quality.dimensions import TrueInterests, measure
from personaworlds.studies.quality.snapshots import snapshot_times
from personaworlds.studies.quality.statements import StatementParser
from personaworlds.studies.quality.study import user_groups
from tests.evaluations import START

TEA, JAZZ, GOLF, TENNIS, PING_PONG, OPERA = range(6)
PARSER = StatementParser(
    {"tea": TEA, "jazz": JAZZ, "golf": GOLF, "tennis": TENNIS, "table tennis": PING_PONG, "opera": OPERA},
    {"oolong": {TEA: 1}, "greentea": {TEA: 1}, "bebop": {JAZZ: 1}, "putting": {GOLF: 1}},
)
# The user likes tea, dislikes golf, has lately taken to opera, and has given up jazz and tennis.
TRUTH = TrueInterests(
    current=frozenset({(TEA, 1), (GOLF, -1), (OPERA, 1)}),
    new=frozenset({(OPERA, 1)}),
    ended=frozenset({(JAZZ, 1), (TENNIS, 1)}),
)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("Enjoys green tea and Jazz", [(TEA, 1, False), (JAZZ, 1, False)]),
        ("Likes tea but doesn't care for golf. Plays table tennis", [(0, 1, False), (2, -1, False), (4, 1, False)]),
        ("Used to play tennis", [(TENNIS, 1, True)]),
        ("Does not like jazz any more", [(JAZZ, 1, True)]),
        ("Dislikes #bebop, since 2026-03-02 (3 for, 9 against) [replaced]", [(JAZZ, -1, True)]),
        ("#7 threads skip (implicit_negative) | Mr. T. #GreenTea #oolong #putting", [(TEA, -1, False)]),
        ("Took up 1 of 3 on #oolong", [(TEA, -1, False)]),
        ("Took up 1 of 2 on #oolong", []),
        ("Likes #oolong #never", [(TEA, 1, False)]),
        ("Has a steam iron", []),
    ],
)
def test_what_an_entry_says(entry, said):
    assert [(*statement.stance, statement.ended) for statement in PARSER.statements(entry)] == said


def test_the_five_dimensions():
    entries = [
        "Likes tea",
        "Likes oolong",
        "Skipped green tea",
        "Likes golf",
        "Likes jazz",
        "Likes tennis",
        "Used to like tennis",
        " ".join(["la"] * 103),
    ]
    assert measure(entries, TRUTH, PARSER) == {
        "completeness": 1 / 3,  # Tea, by two to one. Golf is the wrong way round, and opera is missing.
        "timeliness": 1 / 3,  # Tennis is taken back. Jazz still stands, and opera is missing.
        "consistency": 3 / 5,  # Five statements stand, of which two on tea cancel.
        "conciseness": 60 / 120,  # Six different statements earn ten words each.
        "relevance": 3 / 8,  # The first two, and the end of tennis.
    }


def test_a_perfect_memory_an_empty_one_and_one_that_hedges():
    assert set(measure(["Likes tea and opera", "Hates golf"], TRUTH, PARSER).values()) == {1}
    assert list(measure([], TRUTH, PARSER).values()) == [0, 2 / 3, None, None, None]
    hedged = measure(["Likes tea, golf and opera", "Dislikes tea, golf and opera"], TRUTH, PARSER)
    assert (hedged["completeness"], hedged["consistency"]) == (0, 0)


def test_a_subject_counts_for_the_user_s_topic_that_it_falls_under():
    laos, listed, comedies, nineties, mix = range(5)
    parser = StatementParser(
        {"Laos": laos, "Thailand, Laos and Sri Lanka": listed, "comedies": comedies, "1990s comedies": mix},
        {"lao": {laos: 1, listed: 1}, "comedy": {comedies: 1, mix: 0.5}, "decade:1990s": {nineties: 1, mix: 0.5}},
    )

    def completeness(entry, *likes):
        truth = TrueInterests(frozenset((topic, 1) for topic in likes), frozenset(), frozenset())
        return measure([entry], truth, parser)["completeness"]

    assert completeness("Likes Laos", listed) == completeness("Likes Thailand, Laos and Sri Lanka", listed) == 1
    assert completeness("Likes Laos", laos, listed) == 1 / 2
    assert completeness("Liked Clueless (1995) | Comedy", mix) == 1
    assert completeness("Liked Airplane (1980) | Comedy", mix) == 0


def test_a_like_can_return_after_it_was_taken_back():
    assert measure(["Gave up tea", "Likes tea"], TRUTH, PARSER)["completeness"] == 1 / 3
    assert measure(["Likes tea", "Gave up tea"], TRUTH, PARSER)["completeness"] == 0


def test_the_truth_at_a_time_has_no_hindsight():
    def day(number):
        return number and START + timedelta(days=number)

    def state(topic, name, begins, ends=None, withheld=None):
        times = {"valid_from": day(begins), "valid_to": day(ends), "withheld_from": day(withheld)}
        return {"topic_ids": [topic], "polarity": "like", "state": name, **times}

    states = [
        *(state(TEA, "active", 1, 19), state(TEA, "challenged", 19, 25), state(TEA, "faded", 25)),
        *(state(JAZZ, "active", 2, 10), state(JAZZ, "superseded", 10)),
        state(TENNIS, "active", 3, withheld=12),
        state(OPERA, "active", 16, withheld=22),
        state(GOLF, "active", 21),
    ]
    # On day 20, news is what began from day 15.
    assert TrueInterests.at(day(20), states, START) == TrueInterests(
        {(TEA, 1), (OPERA, 1)}, {(OPERA, 1)}, {(JAZZ, 1), (TENNIS, 1)}
    )


def test_snapshots_fall_in_the_middle_of_each_quarter_of_the_questions():
    assert snapshot_times(list(range(12))) == [1, 4, 7, 10]
    assert snapshot_times([5]) == [5]


def test_users_at_the_median_are_in_the_lower_group():
    profiles = pl.DataFrame({"user_id": ["a", "b", "c"], "n_observed": [30, 20, 10]})
    dynamics = ["reinforced", "emerging", "reversed"]
    claims = pl.DataFrame({"user_id": ["b", "b", "c"], "kind": "interest", "dynamics": dynamics})
    groups = dict(user_groups(profiles, claims).group_by("group").agg("user_id").rows())
    assert groups == {"steady": ["a", "b"], "changing": ["c"], "quiet": ["b", "c"], "active": ["a"]}


def test_a_correlation_that_comes_from_the_memory_or_the_user_is_taken_out():
    rows = pl.DataFrame({"user_id": list("aabbccdd"), "memory": list("mnmnmnmn")}).with_columns(
        by_memory=pl.Series([-2.0, 2] * 4),
        by_user=pl.Series([1.0, 1, 1, 1, -1, -1, -1, -1]),
        own=pl.Series([1.0, -1, -1, 1, 1, -1, -1, 1]),
    )
    # The three are orthogonal, with variances 4, 1 and 1. The measure shares the first two, and opposes the third.
    rows = rows.with_columns(
        score=pl.sum_horizontal("by_memory", "by_user", "own"),
        measure=pl.col("by_memory") + pl.col("by_user") - pl.col("own"),
    )
    partial = pl.DataFrame({"user_id": "e", "memory": ["m", "n"], "score": 9.0, "measure": [9.0, None]})
    found = correlations(pl.concat([rows, partial], how="diagonal"), ["measure", "by_memory"])
    measured, constant = found.select("users", "pooled", "within_memory", "within_both").rows()
    assert measured == pytest.approx((4, 4 / 6, 0, -1))
    assert constant == pytest.approx((4, 2 / 6**0.5, None, None))
    assert found["pooled_low"][0] < 4 / 6 < found["pooled_high"][0]
