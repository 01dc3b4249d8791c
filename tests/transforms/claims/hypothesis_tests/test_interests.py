from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from personaworlds.schemas.settings import Settings
from personaworlds.transforms.claims import with_interest_model
from tests.scenarios import (
    ME,
    OTHERS,
    SESSION,
    TURN,
    TWICE_A_SESSION,
    MyClaims,
    my_claims,
    neutral_rows,
    on_topic_rows,
    scenario,
)

MOSTLY = SESSION % 8 != 0


def test_seeing_every_topic_many_times_is_no_interest():
    assert ME.group_by("name").agg(pl.col("positive").sum())["positive"].min() >= 3
    assert my_claims(ME).interests == set()


def test_siblings_stay_apart_and_each_cites_both_sides():
    rows = on_topic_rows("nfl", TURN == 5, on_topic_rows("nba", TWICE_A_SESSION, positive=MOSTLY), positive=~MOSTLY)
    me = my_claims(rows)
    assert me.interests == {("nba", "like"), ("nfl", "dislike")}
    cited = me.evidence.join(me.claims, on="claim_id").group_by("about", "relation", "positive").len()
    assert set(cited.rows()) == {
        ("nba", "supports", True, 104),
        ("nba", "contradicts", False, 16),
        ("nfl", "supports", False, 52),
        ("nfl", "contradicts", True, 8),
    }
    like = me.claim(about="nba")
    assert (like["dynamics"], like["horizon"], like["basis"]) == ("reinforced", "long_term", "cohort")
    assert like["q_value"] < 0.001 and like["effect"] > 1


def test_a_better_response_is_a_like_at_ordinary_volume():
    common, choosy = on_topic_rows("news", TURN == 3, OTHERS), ME.with_columns(positive=(SESSION + TURN) % 3 == 0)
    assert my_claims(on_topic_rows("news", TURN == 3, choosy, positive=True), others=common).interests == {
        ("news", "like")
    }


def test_what_was_only_served_is_no_like():
    assert my_claims(on_topic_rows("ads", TWICE_A_SESSION, positive=SESSION % 5 < 2)).interests == set()


def test_volume_is_enough_where_a_log_has_no_negatives():
    rows, others = (frame.with_columns(positive=True) for frame in (on_topic_rows("jazz", TURN == 3), OTHERS))
    assert my_claims(rows, others=others).interests == {("jazz", "like")}


def test_a_topic_seen_only_in_negative_sessions_is_no_dislike():
    grumpy = SESSION % 4 == 0
    assert my_claims(on_topic_rows("golf", grumpy & TWICE_A_SESSION, ME.with_columns(positive=~grumpy))).interests <= {
        ("golf", "like")
    }


@pytest.mark.parametrize("binge", [TURN >= 0, TURN % 2 == 0])
def test_a_binge_is_no_interest(binge):
    assert my_claims(on_topic_rows("topic 1", (SESSION == 20) & binge, positive=True)).interests == set()


def test_replaying_one_item_proves_nothing():
    assert my_claims(on_topic_rows("topic 1", TURN == 3, positive=True, object_id="that one video")).interests == set()


def test_explicit_signals_weigh_more():
    def doubt(explicit):
        rows = on_topic_rows("opera", TURN == 3, positive=SESSION % 4 == 0, explicit=(SESSION % 4 != 0) & explicit)
        return my_claims(rows).claim(about="opera", polarity="dislike")["q_value"]

    assert doubt(explicit=True) < doubt(explicit=False) / 10


def test_the_settings_apply():
    shard = scenario(on_topic_rows("chess", (TURN == 3) & (SESSION % 8 == 0), positive=True))
    assert MyClaims(shard).interests == {("chess", "like")}
    assert MyClaims(shard, claims={"min_support": 9}).interests == set()
    assert MyClaims(shard, claims={"fdr": 1e-14}).interests == set()


def test_one_interest_on_two_topics_is_one_claim():
    rows = on_topic_rows("film", TWICE_A_SESSION, positive=True)
    again = rows.filter(TWICE_A_SESSION).select("object_id", name=pl.lit("cinema"))
    assert len(my_claims(rows, item_topics=again).interests) == 1


FAMILY = {"noir": "film", "westerns": "film", "musicals": "film", "silents": "film"}


def film_claims(rows):
    """Everyone sees each kind of film now and then."""
    others = OTHERS
    for number, name in enumerate(FAMILY):
        others = on_topic_rows(name, (TURN == 11) & (number == SESSION % 8), others)
    films = pl.concat([rows, others]).filter(pl.col("name").is_in(list(FAMILY)))
    return my_claims(rows, others=others, item_topics=films.select("object_id", name=pl.lit("film")), parents=FAMILY)


def every_kind(rows=ME):
    for number, name in enumerate(FAMILY):
        rows = on_topic_rows(name, TWICE_A_SESSION & (number == SESSION % 4), rows, positive=True)
    return rows


def test_a_broad_taste_is_one_claim_on_the_broad_topic():
    assert film_claims(every_kind()).interests == {("film", "like")}


def test_tastes_in_two_parts_are_not_a_taste_for_the_whole():
    rows = on_topic_rows("noir", TURN == 2, on_topic_rows("westerns", TURN == 7, positive=True), positive=True)
    assert film_claims(rows).interests == {("noir", "like"), ("westerns", "like")}


def test_a_stronger_interest_inside_a_broad_one_refines_it():
    me = film_claims(on_topic_rows("noir", TURN.is_in([0, 4, 9]), every_kind(), positive=True))
    link = me.claim(about="noir")["claim_id"], me.claim(about="film")["claim_id"], "refines"
    assert link in me.links.drop("user").rows()


def test_what_everyone_saw_at_the_time_is_no_like():
    craze = TWICE_A_SESSION & (SESSION < 10)
    early_user = on_topic_rows("eclipse", craze).filter(SESSION < 10)
    assert my_claims(early_user, others=on_topic_rows("eclipse", craze, OTHERS)).interests == set()
    late_craze = on_topic_rows("eclipse", TWICE_A_SESSION & (SESSION >= 50), OTHERS)
    assert my_claims(early_user, others=late_craze).interests == {("eclipse", "like")}


def test_a_few_items_are_enough_where_other_users_show_that_the_topic_has_fans():
    many = pl.concat(neutral_rows(f"other {number}", number).filter(SESSION < 10) for number in range(1, 101))
    fans = on_topic_rows("chess", (TURN == 0) & pl.col("user_id").str.contains("[0-2]$"), many)
    as_many_by_chance = on_topic_rows("chess", pl.int_range(pl.len()) % 40 == 0, many)
    short = on_topic_rows("chess", (TURN == 0) & (SESSION < 7), positive=True).filter(SESSION < 7)
    assert my_claims(short, others=fans).interests == {("chess", "like")}
    assert my_claims(short, others=as_many_by_chance).interests == set()


def test_another_test_can_take_the_models_place():
    class DoubtsEverything:
        def like(self, window):
            return np.full(window.pair.shape, -1.0)

        dislike = like

    shard = scenario(on_topic_rows("jazz", TWICE_A_SESSION, positive=True))
    population = with_interest_model(shard, Settings(), fit=lambda counts: DoubtsEverything())
    assert MyClaims(shard).interests and not MyClaims(replace(shard, population=population)).interests


def test_a_topic_without_a_good_name_supports_no_claim():
    shard = scenario(on_topic_rows("jazz", TWICE_A_SESSION, positive=True))
    topics = shard.population.topics.with_columns(claimable=pl.col("label") != "jazz")
    assert MyClaims(replace(shard, population=replace(shard.population, topics=topics))).interests == set()


def test_nothing_sensitive_is_claimed_or_cited_unless_asked():
    rows = on_topic_rows("yoga", TURN == 0, on_topic_rows("insulin", TURN == 4, positive=True), positive=True)
    shard = scenario(rows, sensitive={"insulin", "me 0"})
    me, kept = MyClaims(shard), MyClaims(shard, privacy={"sensitive": "keep"})
    assert me.interests == {("yoga", "like")} and len(me.evidence) == 59
    assert set(kept.claims.select("about", "sensitive").rows()) == {("yoga", False), ("insulin", True)}


@pytest.mark.parametrize(("others", "basis"), [(0, "own_history"), (2, "small_cohort")])
def test_a_weaker_basis_is_recorded(others, basis):
    me = my_claims(on_topic_rows("jazz", TWICE_A_SESSION, positive=True), others=OTHERS.head(others * len(ME)))
    assert me.interests == {("jazz", "like")} and me.claim(about="jazz")["basis"] == basis


def test_a_log_too_small_to_test_says_so():
    like = my_claims(on_topic_rows("cats", TURN >= 0, positive=True).head(4), others=OTHERS.clear()).claim(about="cats")
    assert (like["basis"], like["q_value"], like["horizon"]) == ("evidence_rule", None, "unknown")
