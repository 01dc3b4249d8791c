from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from personaworlds.transforms.claims.evidence_rule import without_overtaken
from personaworlds.transforms.simulation import START
from tests.scenarios import (
    ME,
    OTHERS,
    SESSION,
    TURN,
    TWICE_A_SESSION,
    MyClaims,
    day_of,
    my_claims,
    neutral_rows,
    on_topic_rows,
    scenario,
)

TURNING = on_topic_rows("golf", TWICE_A_SESSION, positive=SESSION < 30)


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
    me = my_claims(on_topic_rows("golf", TWICE_A_SESSION & held, neutral_rows("me", 0, days), positive=True))
    claim = me.claim(about="golf")
    assert (claim["dynamics"], claim["horizon"]) == (dynamics, horizon)
    assert me.states_of(about="golf")["state"].to_list() == states
    assert (claim["expected_end"] is not None) == (horizon == "short_term")


def test_a_burst_is_expected_to_end_a_little_after_its_last_support():
    claim = my_claims(on_topic_rows("paris", TWICE_A_SESSION & SESSION.is_between(20, 28), positive=True)).claim(
        about="paris"
    )
    assert 15 < day_of(claim["expected_end"]) < 18


@pytest.mark.parametrize(
    ("rows", "old", "new"),
    [(TURNING, "like", "dislike"), (on_topic_rows("golf", TWICE_A_SESSION, positive=SESSION >= 30), "dislike", "like")],
)
def test_a_reversal_links_old_to_new(rows, old, new):
    me = my_claims(rows)
    before, after = me.claim(polarity=old), me.claim(polarity=new)
    assert me.links.drop("user").rows() == [(before["claim_id"], after["claim_id"], "shifts_to")]
    assert (before["dynamics"], after["dynamics"]) == ("reversed", "emerging")
    ended, started = me.states_of(polarity=old).row(-1, named=True), me.states_of(polarity=new).row(0, named=True)
    assert ended["state"] == "superseded" and ended["valid_from"] == started["valid_from"]
    assert 15 < day_of(started["valid_from"]) < 21 and started["n_contradict"] == 0


def test_a_dislike_that_starts_late_had_no_earlier_stance():
    me = my_claims(on_topic_rows("golf", TWICE_A_SESSION & (SESSION >= 30), positive=False))
    assert me.interests == {("golf", "dislike")} and me.links.is_empty()


def test_a_claim_is_challenged_while_the_evidence_turns_against_it():
    me = my_claims(on_topic_rows("golf", TWICE_A_SESSION, positive=~SESSION.is_between(25, 29)))
    states_of = me.states_of(about="golf")
    assert states_of["state"].to_list() == ["active", "challenged", "active"]
    assert 12.5 < day_of(states_of["valid_from"][1]) < 15 and states_of["n_contradict"][1] > 0


def test_a_claim_waits_for_its_test_and_not_only_for_three_items():
    others, choosy = on_topic_rows("news", TURN == 3, OTHERS), ME.with_columns(positive=(SESSION + TURN) % 3 == 0)
    assert (
        my_claims(on_topic_rows("news", TURN == 3, choosy, positive=True), others=others).states_of(about="news")[
            "n_support"
        ][0]
        > 3
    )


@pytest.mark.parametrize("last_session", [12, 33, 45])
def test_states_are_the_same_without_the_later_events(last_session):
    rows = on_topic_rows("chess", (TURN == 4) & (SESSION < 20), TURNING, positive=True)
    whole = scenario(rows)
    cut = rows.filter(last_session >= SESSION)["interaction_time"].max() + 1
    earlier = scenario(rows.filter(pl.col("interaction_time") < cut), starts=whole.population.periods.starts)
    # What is learned from the whole population stays. Only the counts lose the user's later events.
    earlier = replace(earlier, population=replace(whole.population, periods=earlier.population.periods))

    def states(shard):
        return MyClaims(shard).states.filter(pl.col("valid_from").dt.epoch("s") < cut).drop("valid_to").rows()

    assert len(states(whole)) >= 2 and states(earlier) == states(whole)


def test_one_session_shows_no_dynamics():
    rows = on_topic_rows("golf", TWICE_A_SESSION & (SESSION < 20), positive=True)
    me = my_claims(rows.with_columns(interaction_time=START + pl.int_range(len(ME))))
    assert me.claims.select("about", "dynamics", "horizon").rows() == [("golf", "unknown", "unknown")]
    assert "faded" not in me.states["state"]


@pytest.mark.parametrize(("onset", "kept"), [(0, [1, 2]), (1, [2]), (2, [2]), (3, [2])])
def test_a_claim_that_starts_no_earlier_than_its_opposite_never_held(onset, kept):
    claims = pl.DataFrame({"claim": [1, 2], "onset": [onset, 2]})
    links = pl.DataFrame({"claim": [1], "other": [2], "relation": ["shifts_to"]})
    assert without_overtaken(claims, links, np.array([10, 20, 20, 30]))["claim"].to_list() == kept
