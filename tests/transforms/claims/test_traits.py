import polars as pl
import pytest

from personaworlds.transforms.simulation import START
from tests.stories import CROWD, DAY, HOUR, ME, SESSION, TURN, TWICE_A_SESSION, Told, meeting, story, told

LATE = ME.with_columns(interaction_time=START + SESSION * DAY + (21 + SESSION % 6) * HOUR + TURN)
SOMETIMES_OPEN = ME.with_columns(explicit=pl.col("positive") & (SESSION % 6 == 0))


def test_nothing_in_particular_is_no_trait():
    assert told(meeting("golf", TWICE_A_SESSION, positive=True)).traits == set()


def test_a_daily_rhythm_may_span_midnight():
    rhythm = told(LATE).claim(trait="daily_rhythm")
    assert "between 21:00 and 03:00 UTC" in rhythm["statement"]
    assert (rhythm["kind"], rhythm["polarity"], rhythm["topic_ids"]) == ("habit", None, [])


def test_being_awake_by_day_is_no_rhythm():
    assert (
        told(ME.with_columns(interaction_time=START + SESSION * DAY + (7 + SESSION % 16) * HOUR + TURN)).traits == set()
    )


def test_dates_alone_show_no_rhythm():
    assert told(ME.with_columns(pl.col("interaction_time") // DAY * DAY), dates_only=True).traits == set()


def test_a_loyalist_keeps_to_a_few_likes():
    rows = meeting("golf", TURN % 3 == 0, meeting("jazz", TURN % 3 == 1, positive=True), positive=True)
    assert told(rows).claim(trait="loyalist")["statement"].endswith("returning to golf and jazz")


def test_an_explorer_goes_where_few_others_do():
    mainstream = CROWD.with_columns(name=pl.when(TURN > 1).then(pl.format("hit {}", TURN)).otherwise("name"))
    rows = ME.with_columns(name=pl.when(TURN > 5).then(pl.format("hit {}", TURN)).otherwise("name"))
    assert "explorer" in told(rows, crowd=mainstream).traits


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
        rows = meeting(topic, turn == TURN, rows, **{"positive": True, "explicit": SESSION % 6 == 0} | changes)
    shard = story(rows)
    me = Told(shard)
    claim = me.claim(kind="motive")
    assert (claim["trait"], claim["about"]) == (motive, "golf + jazz") and claim["statement"].startswith("May ")
    parts = {(me.claim(about=topic)["claim_id"], claim["claim_id"], "part_of") for topic in ("golf", "jazz")}
    assert set(me.links.drop("user").rows()) == parts
    assert Told(shard, privacy={"motives": False}).traits == set()


def test_a_cue_inside_another_word_is_none():
    assert told(meeting("travel", TWICE_A_SESSION, positive=True, object_text="#Kazakhstan #instant")).traits == set()


def test_a_motive_needs_several_days():
    rows = meeting("golf", (TURN % 2 == 0) & SESSION.is_between(20, 25), positive=True, object_text="#fanpage")
    me = told(rows)
    assert me.interests == {("golf", "like")} and me.traits == set()


def test_a_high_rating_is_no_open_act():
    ratings = ME.with_columns(explicit=~pl.col("positive") | (SESSION % 6 == 0))
    assert told(meeting("noir", TWICE_A_SESSION, ratings, positive=True, explicit=True)).traits == set()
