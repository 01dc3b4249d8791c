import polars as pl
import pytest

from personaworlds.transforms.simulation import START
from tests.scenarios import (
    DAY,
    HOUR,
    ME,
    OTHERS,
    SESSION,
    TURN,
    TWICE_A_SESSION,
    MyClaims,
    my_claims,
    on_topic_rows,
    scenario,
)

LATE = ME.with_columns(interaction_time=START + SESSION * DAY + (21 + SESSION % 6) * HOUR + TURN)
SOMETIMES_OPEN = ME.with_columns(explicit=pl.col("positive") & (SESSION % 6 == 0))


def test_neutral_behaviour_gives_no_trait():
    assert my_claims(on_topic_rows("golf", TWICE_A_SESSION, positive=True)).traits == set()


def test_a_daily_rhythm_may_span_midnight():
    rhythm = my_claims(LATE).claim(trait="daily_rhythm")
    assert "between 21:00 and 03:00 UTC" in rhythm["statement"]
    assert (rhythm["kind"], rhythm["polarity"], rhythm["topic_ids"]) == ("habit", None, [])


def test_being_awake_by_day_is_no_rhythm():
    assert (
        my_claims(ME.with_columns(interaction_time=START + SESSION * DAY + (7 + SESSION % 16) * HOUR + TURN)).traits
        == set()
    )


def test_dates_alone_show_no_rhythm():
    assert my_claims(ME.with_columns(pl.col("interaction_time") // DAY * DAY), dates_only=True).traits == set()


def test_a_loyalist_keeps_to_a_few_likes():
    rows = on_topic_rows("golf", TURN % 3 == 0, on_topic_rows("jazz", TURN % 3 == 1, positive=True), positive=True)
    assert my_claims(rows).claim(trait="loyalist")["statement"].endswith("returning to golf and jazz")


def test_an_explorer_likes_niche_topics():
    mainstream = OTHERS.with_columns(name=pl.when(TURN > 1).then(pl.format("hit {}", TURN)).otherwise("name"))
    rows = ME.with_columns(name=pl.when(TURN > 5).then(pl.format("hit {}", TURN)).otherwise("name"))
    assert "explorer" in my_claims(rows, others=mainstream).traits


@pytest.mark.parametrize(
    ("motive", "changes"),
    [
        ("intellectual_curiosity", {"object_text": "#Golf #HowItWorks"}),
        ("aspiration", {"object_text": "#golf #bucket list"}),
        ("parasocial_attachment", {"object_text": "#golffanpage"}),
        ("identity_anchor", {"explicit": SESSION % 3 > 0}),
        ("private_hobby", {"explicit": False}),
    ],
)
def test_a_motive_is_a_hypothesis_that_links_its_likes(motive, changes):
    rows = SOMETIMES_OPEN
    for topic, turn in (("golf", 2), ("jazz", 7)):
        rows = on_topic_rows(topic, turn == TURN, rows, **{"positive": True, "explicit": SESSION % 6 == 0} | changes)
    shard = scenario(rows)
    me = MyClaims(shard)
    claim = me.claim(kind="motive")
    assert (claim["trait"], claim["about"]) == (motive, "golf + jazz") and claim["statement"].startswith("May ")
    parts = {(me.claim(about=topic)["claim_id"], claim["claim_id"], "part_of") for topic in ("golf", "jazz")}
    assert set(me.links.drop("user").rows()) == parts
    assert MyClaims(shard, privacy={"motives": False}).traits == set()


def test_a_cue_inside_another_word_is_none():
    assert (
        my_claims(on_topic_rows("travel", TWICE_A_SESSION, positive=True, object_text="#Kazakhstan #instant")).traits
        == set()
    )


def test_a_motive_needs_several_days():
    rows = on_topic_rows("golf", (TURN % 2 == 0) & SESSION.is_between(20, 25), positive=True, object_text="#fanpage")
    me = my_claims(rows)
    assert me.interests == {("golf", "like")} and me.traits == set()


def test_a_high_rating_is_no_public_signal():
    ratings = ME.with_columns(explicit=~pl.col("positive") | (SESSION % 6 == 0))
    assert my_claims(on_topic_rows("noir", TWICE_A_SESSION, ratings, positive=True, explicit=True)).traits == set()
