import polars as pl
import pytest

from tests.scenarios import ME, OTHERS, SESSION, TURN, TWICE_A_SESSION, MyClaims, my_claims, on_topic_rows, scenario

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
    common = on_topic_rows("news", TURN == 3, OTHERS)
    assert my_claims(on_topic_rows("news", TURN == 3, positive=True), others=common).interests == {("news", "like")}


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
    assert MyClaims(shard, claims={"fdr": 1e-11}).interests == set()


def test_one_interest_on_two_topics_is_one_claim():
    rows = on_topic_rows("film", TWICE_A_SESSION, positive=True)
    again = rows.filter(TWICE_A_SESSION).select("object_id", name=pl.lit("cinema"))
    assert len(my_claims(rows, item_topics=again).interests) == 1


def test_a_stronger_interest_inside_a_broad_one_refines_it():
    rows = on_topic_rows("film", TURN.is_in([1, 4, 8]), positive=(TURN == 1) | (SESSION % 5 > 0))
    noir = rows.filter(TURN == 1).select("object_id", name=pl.lit("noir"))
    me = my_claims(rows, others=on_topic_rows("film", TURN.is_in([1, 4, 8]), OTHERS), item_topics=noir)
    link = me.claim(about="noir")["claim_id"], me.claim(about="film")["claim_id"], "refines"
    assert link in me.links.drop("user").rows()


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
