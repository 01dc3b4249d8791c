from dataclasses import replace

import polars as pl
import pytest

from personaworlds.transforms.simulation import START
from tests.stories import CROWD, ME, SESSION, TURN, TWICE_A_SESSION, Told, day_of, meeting, scrolling, story, told

TURNING = meeting("golf", TWICE_A_SESSION, positive=SESSION < 30)


@pytest.mark.parametrize("days", [8, 7300])
@pytest.mark.parametrize(
    ("held", "dynamics", "horizon", "states"),
    [
        (SESSION >= 0, "reinforced", "long_term", ["active"]),
        (SESSION >= 30, "emerging", "long_term", ["active"]),
        (SESSION < 30, "diminishing", "long_term", ["active", "faded"]),
        (SESSION.is_between(20, 28), "bursting", "short_term", ["active", "faded"]),
        (~SESSION.is_between(18, 42), "varied", "long_term", ["active", "faded", "active"]),
    ],
)
def test_dynamics_scale_to_the_history(days, held, dynamics, horizon, states):
    me = told(meeting("golf", TWICE_A_SESSION & held, scrolling("me", 0, days), positive=True))
    claim = me.claim(about="golf")
    assert (claim["dynamics"], claim["horizon"]) == (dynamics, horizon)
    assert me.course(about="golf")["state"].to_list() == states
    assert (claim["expected_end"] is not None) == (horizon == "short_term")


def test_a_burst_is_expected_to_end_a_little_after_its_last_support():
    claim = told(meeting("paris", TWICE_A_SESSION & SESSION.is_between(20, 28), positive=True)).claim(about="paris")
    assert 15 < day_of(claim["expected_end"]) < 18


@pytest.mark.parametrize(
    ("rows", "old", "new"),
    [(TURNING, "like", "dislike"), (meeting("golf", TWICE_A_SESSION, positive=SESSION >= 30), "dislike", "like")],
)
def test_a_reversal_links_old_to_new(rows, old, new):
    me = told(rows)
    before, after = me.claim(polarity=old), me.claim(polarity=new)
    assert me.links.drop("user").rows() == [(before["claim_id"], after["claim_id"], "shifts_to")]
    assert (before["dynamics"], after["dynamics"]) == ("reversed", "emerging")
    ended, started = me.course(polarity=old).row(-1, named=True), me.course(polarity=new).row(0, named=True)
    assert ended["state"] == "superseded" and ended["valid_from"] == started["valid_from"]
    assert 15 < day_of(started["valid_from"]) < 21 and started["n_contradict"] == 0


def test_a_dislike_that_starts_late_had_no_earlier_stance():
    me = told(meeting("golf", TWICE_A_SESSION & (SESSION >= 30), positive=False))
    assert me.interests == {("golf", "dislike")} and me.links.is_empty()


def test_a_claim_is_challenged_while_the_evidence_turns_against_it():
    me = told(meeting("golf", TWICE_A_SESSION, positive=~SESSION.is_between(25, 29)))
    course = me.course(about="golf")
    assert course["state"].to_list() == ["active", "challenged", "active"]
    assert 12.5 < day_of(course["valid_from"][1]) < 15 and course["n_contradict"][1] > 0


def test_a_claim_waits_for_its_test_and_not_only_for_three_items():
    crowd = meeting("news", TURN == 3, CROWD)
    assert told(meeting("news", TURN == 3, positive=True), crowd=crowd).course(about="news")["n_support"][0] > 8


@pytest.mark.parametrize("last_session", [12, 33, 45])
def test_states_are_the_same_without_the_later_events(last_session):
    rows = meeting("chess", (TURN == 4) & (SESSION < 20), TURNING, positive=True)
    whole = story(rows)
    cut = rows.filter(last_session >= SESSION)["interaction_time"].max() + 1
    earlier = replace(story(rows.filter(pl.col("interaction_time") < cut)), population=whole.population)

    def states(shard):
        return Told(shard).states.filter(pl.col("valid_from").dt.epoch("s") < cut).drop("valid_to").rows()

    assert len(states(whole)) >= 2 and states(earlier) == states(whole)


def test_one_sitting_shows_no_dynamics():
    rows = meeting("golf", TWICE_A_SESSION & (SESSION < 20), positive=True)
    me = told(rows.with_columns(interaction_time=START + pl.int_range(len(ME))))
    assert me.claims.select("about", "dynamics", "horizon").rows() == [("golf", "unknown", "unknown")]
    assert "faded" not in me.states["state"]
