import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import logit

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.simulation import FeedSpec, simulate

POSITIVE = pl.col("interaction_type").str.ends_with("positive")


@pytest.fixture(scope="module")
def feed():
    return simulate(FeedSpec(users=60, seed=3))


def test_a_seed_fixes_the_feed():
    first, again, other = (simulate(FeedSpec(users=3, seed=seed, rows_per_user=50)).rows for seed in (1, 1, 2))
    assert_frame_equal(first, again)
    assert not first.equals(other)


def test_it_has_the_traits_of_a_real_feed(feed):
    rows, texts = feed.rows, feed.rows["object_text"]
    assert len(rows) == pytest.approx(60 * 1100, rel=0.05) and rows["user_id"].str.starts_with("sim-user-").all()
    assert rows["interaction_type"].str.starts_with("implicit").mean() == pytest.approx(0.95, abs=0.02)
    assert rows.select((POSITIVE.shift() == POSITIVE).mean()).item() > 0.58
    assert rows.select((pl.col("interaction_time").diff() == 0).mean()).item() > 0.15
    assert (rows["object_id"].value_counts()["count"] == 1).mean() > 0.5
    for form in (r"#[A-Z][a-z]+[A-Z]", r"#[a-z]{12}", r"#[a-z]+ [a-z]", r"#\p{Han}", r"(?i)#fyp"):
        assert texts.str.contains(form).mean() > 0.01


def test_the_truth_describes_the_rows(feed):
    rows = feed.rows.join(feed.truth["item_topics"], on="object_id").with_columns(n=pl.len().over("user_id"))
    steady = feed.truth["tastes"].filter(dynamics="reinforced")
    shares = (
        rows.join(steady, on=["user_id", "topic"])
        .group_by("user_id", "topic")
        .agg(seen=pl.len() / pl.col("n").first(), share=pl.col("share").first())
    )
    assert shares["share"].is_between(0.04, 0.1).all() and np.corrcoef(shares["seen"], shares["share"])[0, 1] > 0.7

    usual = rows.join(feed.truth["tastes"], on=["user_id", "topic"], how="anti").select(POSITIVE.mean()).item()
    rates = dict(rows.join(steady, on=["user_id", "topic"]).group_by("polarity").agg(POSITIVE.mean()).rows())
    # Session baselines flatten the planted +1.2 and -3.
    assert 0.7 < logit(rates["like"]) - logit(usual) < 1.2 and -3 < logit(rates["dislike"]) - logit(usual) < -2


def test_an_item_has_two_to_four_tags_of_its_topic(feed):
    items = feed.rows.head(500).join(feed.truth["item_topics"], on="object_id").join(feed.truth["topics"], on="topic")
    for text, tags in items.select("object_text", "tags").rows():
        written = set(text.lower().replace(" ", "").split("#"))
        # An off-topic tag is drawn from all topics, this one too.
        assert 2 <= len(written & {tag.replace(" ", "") for tag in tags}) <= 5


def test_the_options_change_the_feed():
    small = {"users": 5, "rows_per_user": 100}
    assert simulate(FeedSpec(**small, negatives=False)).rows.select(POSITIVE.all()).item()
    assert (simulate(FeedSpec(**small, dates_only=True)).rows["interaction_time"] % 86_400 == 0).all()
    assert all(simulate(FeedSpec(**small, tastes=False)).truth[name].is_empty() for name in ("tastes", "motives"))
    real, made_up = (simulate(FeedSpec(**small, made_up_words=switch)).truth["topics"] for switch in (False, True))
    assert len(real) == len(made_up) > 200 and len(set(real["name"]) & set(made_up["name"])) == 0


@pytest.mark.parametrize("bad", [{"users": 0}, {"users": 1, "days": 0}, {"users": 1, "seed": -1}])
def test_an_impossible_feed_is_refused(bad):
    with pytest.raises(InputError, match="at least"):
        FeedSpec(**bad)
