from datetime import timedelta

import polars as pl
import pytest

from tests import lives


@pytest.fixture(scope="module")
def context():
    return lives.world_context()


def expressed(context, polarity=None):
    return context.with_interest(context.sample_times(pl.lit(80), "test"), "test", polarity)


def test_an_interest_is_found_exactly_when_one_is_active(context):
    times = expressed(context)
    safe = context.claims.claims.filter(~pl.col("sensitive")).select("claim_id")
    active = (
        times.select("user", "ref", "ts")
        .join(context.claims.states.filter(state="active").join(safe, on="claim_id"), on="user")
        .filter(pl.col("valid_from") < pl.col("ts"), (pl.col("ts") < pl.col("valid_to")).fill_null(True))
    )
    chosen = times.drop_nulls("claim_id")
    assert 0 < chosen.height < times.height
    assert set(chosen["ref"]) == set(active["ref"])
    assert chosen.join(active, on=["ref", "claim_id"], how="anti").is_empty()


def test_its_item_is_an_earlier_quotable_piece_of_its_evidence(context):
    chosen = expressed(context).drop_nulls("claim_id")
    quoted = context.observed[chosen["obs"]]
    assert chosen.join(context.claims.evidence, on=["claim_id", "obs"], how="anti").is_empty()
    assert (quoted["ts"] < chosen["ts"]).all()
    assert not context.shard.items[chosen["item"]]["text"].str.contains("<PERSON>").any()


@pytest.mark.parametrize("polarity", ["like", "dislike"])
def test_it_has_the_polarity_asked_for(context, polarity):
    assert set(expressed(context, polarity)["polarity"].drop_nulls()) == {polarity}


def test_a_retraction_ends_its_claims_expression_from_then_on(context):
    interval = context.interests.intervals.filter(pl.col("until").is_null()).head(1)
    request = interval.select("claim_id", ts=pl.col("since") + timedelta(days=5))

    def last_expressed(context):
        return expressed(context).filter(claim_id=interval["claim_id"].item())["ts"].max()

    retracted = context.with_retractions(request)
    assert last_expressed(retracted) < request["ts"].item() < last_expressed(context)
