from datetime import timedelta

import polars as pl
import pytest

from personaworlds.transforms.world.generated_events import GeneratedEvents
from tests import lives


@pytest.fixture(scope="module")
def context():
    return lives.context()


def voiced(context, polarity=None):
    return context.with_interest(context.sample_times(pl.lit(80), "test"), "test", polarity)


def test_a_taste_is_found_exactly_when_one_is_active(context):
    moments = voiced(context)
    safe = context.claims.claims.filter(~pl.col("sensitive")).select("claim_id")
    active = (
        moments.select("user", "ref", "ts")
        .join(context.claims.states.filter(state="active").join(safe, on="claim_id"), on="user")
        .filter(pl.col("valid_from") < pl.col("ts"), (pl.col("ts") < pl.col("valid_to")).fill_null(True))
    )
    chosen = moments.drop_nulls("claim_id")
    assert 0 < chosen.height < moments.height
    assert set(chosen["ref"]) == set(active["ref"])
    assert chosen.join(active, on=["ref", "claim_id"], how="anti").is_empty()


def test_its_item_is_an_earlier_quotable_piece_of_its_evidence(context):
    chosen = voiced(context).drop_nulls("claim_id")
    quoted = context.observed[chosen["obs"]]
    assert chosen.join(context.claims.evidence, on=["claim_id", "obs"], how="anti").is_empty()
    assert (quoted["ts"] < chosen["ts"]).all()
    assert not context.shard.items[chosen["item"]]["text"].str.contains("<PERSON>").any()


@pytest.mark.parametrize("polarity", ["like", "dislike"])
def test_it_has_the_polarity_asked_for(context, polarity):
    assert set(voiced(context, polarity)["polarity"].drop_nulls()) == {polarity}


def test_a_retraction_silences_its_claim_from_then_on(context):
    spell = context.interests.intervals.filter(pl.col("until").is_null()).head(1)
    request = spell.select(
        "user", "claim_id", ref=1, ts=pl.col("since") + timedelta(days=5), relation=pl.lit("retracts")
    )

    def last_voiced(context):
        return voiced(context).filter(claim_id=spell["claim_id"].item())["ts"].max()

    silenced = context.with_retractions(GeneratedEvents(events=request, citations=request).retractions())
    assert last_voiced(silenced) < request["ts"].item() < last_voiced(context)
