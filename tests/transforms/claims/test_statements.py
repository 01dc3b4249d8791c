from dataclasses import replace

import polars as pl
import pytest

from personaworlds.schemas.tables.topics import Domain
from tests.scenarios import ME, OTHERS, SESSION, TURN, TWICE_A_SESSION, MyClaims, my_claims, on_topic_rows, scenario


def statement(text, **topic):
    shard = scenario(on_topic_rows("boxing", TWICE_A_SESSION, positive=True, object_text=text))
    topics = shard.population.topics.with_columns(**{name: pl.lit(value) for name, value in topic.items()})
    return MyClaims(replace(shard, population=replace(shard.population, topics=topics))).claim(kind="interest")[
        "statement"
    ]


@pytest.mark.parametrize(
    ("text", "ending"), [("#Boxing #TitleFight", "boxing, especially title fights"), ("#Sparring", "boxing")]
)
def test_a_detail_is_named_only_where_the_cited_items_mention_it(text, ending):
    said = statement(text, domain=Domain.SPORTS.value, detail="title fights")
    assert said in {f"{verb} {ending}" for verb in ("Follows", "Keeps up with", "Is a fan of")}


def test_a_label_stays_text():
    assert statement("", label="{} $1 \\d {0}").endswith(" {} $1 \\d {0}")


@pytest.mark.parametrize("explicit", [True, False])
def test_a_like_that_is_often_marked_down_is_worded_as_critical(explicit):
    rows = on_topic_rows("opera", TWICE_A_SESSION, positive=SESSION % 5 > 1, explicit=explicit)
    assert ("critical" in my_claims(rows).claim(about="opera", polarity="like")["statement"]) == explicit


def test_a_topic_that_is_mostly_accepted_is_only_mildly_disliked():
    rows = on_topic_rows(
        "opera", TWICE_A_SESSION, ME.with_columns(positive=(SESSION + TURN) % 20 > 0), positive=SESSION % 5 > 1
    )
    said = my_claims(rows).claim(about="opera", polarity="dislike")["statement"]
    assert "less keen" in said or "lukewarm" in said


@pytest.mark.parametrize(("kind", "verbs"), [("products", ("buys", "buy")), ("questions", ("about",))])
def test_a_statement_fits_the_kind_of_item(kind, verbs):
    assert statement("", item_kind=kind, domain="sports").split()[-2] in verbs


@pytest.mark.parametrize(("label", "said"), [("Baby", "Baby items"), ("Mugs", "Mugs"), ("lunch bags", "lunch bags")])
def test_an_owners_category_gets_the_noun_that_it_lacks(label, said):
    assert statement("", item_kind="products", label=label).endswith(f" {said}")


def statement_with_other_topics(topic, others, **options):
    """`others` maps a topic to the liked rows that are also on it."""
    rows = on_topic_rows(topic, TWICE_A_SESSION, positive=True)
    also = [
        rows.filter(TWICE_A_SESSION, where).select("object_id", name=pl.lit(name)) for name, where in others.items()
    ]
    # The other users see these topics often, so that they are no like of their own.
    also += [OTHERS.filter(TURN < 3).select("object_id", name=pl.lit(name)) for name in others]
    shard = scenario(rows, item_topics=pl.concat(also), **options)
    topics = shard.population.topics.with_columns(item_kind=pl.lit("products"))
    claims = MyClaims(replace(shard, population=replace(shard.population, topics=topics)))
    return claims.claim(about=topic)["statement"].split("buy")[1].partition(" ")[2]


@pytest.mark.parametrize(("in_part", "said"), [(2, "bags, especially totes"), (1, "bags")])
def test_a_part_is_named_when_it_has_most_of_the_evidence(in_part, said):
    assert statement_with_other_topics("bags", {"totes": in_part > SESSION % 3}, parents={"totes": "bags"}) == said


def test_a_theme_is_shown_by_the_things_that_are_typical_of_its_evidence():
    things = {"teapots": TURN == 2, "cups": (TURN == 7) & (SESSION % 4 > 0), "trays": (TURN == 7) & (SESSION % 4 == 0)}
    assert statement_with_other_topics("willow items", things) == "willow items, such as teapots and cups"
    assert statement_with_other_topics("willow items", things, sensitive=["teapots"]).endswith("as cups and trays")
