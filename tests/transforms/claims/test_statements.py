from dataclasses import replace

import polars as pl
import pytest

from personaworlds.schemas.tables.topics import Domain
from tests.stories import ME, SESSION, TURN, TWICE_A_SESSION, Told, meeting, story, told


def statement(text, **topic):
    shard = story(meeting("boxing", TWICE_A_SESSION, positive=True, object_text=text))
    topics = shard.population.topics.with_columns(**{name: pl.lit(value) for name, value in topic.items()})
    return Told(replace(shard, population=replace(shard.population, topics=topics))).claim(kind="interest")["statement"]


@pytest.mark.parametrize(
    ("text", "ending"), [("#Boxing #TitleFight", "boxing, especially title fights"), ("#Sparring", "boxing")]
)
def test_a_detail_is_named_only_where_the_cited_items_bear_it_out(text, ending):
    said = statement(text, domain=Domain.SPORTS.value, detail="title fights")
    assert said in {f"{verb} {ending}" for verb in ("Follows", "Keeps up with", "Is a fan of")}


def test_a_label_stays_text():
    assert statement("", label="{} $1 \\d {0}").endswith(" {} $1 \\d {0}")


@pytest.mark.parametrize("explicit", [True, False])
def test_a_like_that_is_often_marked_down_is_worded_as_critical(explicit):
    rows = meeting("opera", TWICE_A_SESSION, positive=SESSION % 5 > 1, explicit=explicit)
    assert ("critical" in told(rows).claim(about="opera", polarity="like")["statement"]) == explicit


def test_a_topic_that_is_mostly_accepted_is_only_mildly_disliked():
    rows = meeting(
        "opera", TWICE_A_SESSION, ME.with_columns(positive=(SESSION + TURN) % 20 > 0), positive=SESSION % 5 > 1
    )
    said = told(rows).claim(about="opera", polarity="dislike")["statement"]
    assert "less keen" in said or "lukewarm" in said
