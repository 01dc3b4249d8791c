import numpy as np
import polars as pl
import pytest

from personaworlds.transforms.world.context import clock, gazetteer
from tests import lives


@pytest.fixture(scope="module")
def context():
    return lives.world_context(lives.shard_of(lives.engagements(users=48, rows=150, days=60)), life={"volume": 0.4})


def local_hours(context, rows):
    timezone = gazetteer.cities()["timezone"].gather(context.people["home"].gather(rows["user"]))
    return (rows["ts"].dt.epoch("s") + clock.utc_offsets(rows.with_columns(timezone))) // clock.HOUR % 24


def test_cities_are_cities_and_not_boroughs():
    names = gazetteer.cities()["city"]
    assert names.is_unique().all()
    assert {"New York City", "London", "Tokyo", "Honolulu"} <= set(names)
    assert not {"Brooklyn", "Queens", "Iztapalapa"} & set(names)


def test_every_city_has_somewhere_near_in_time_to_go():
    offsets, destinations = gazetteer.cities()["utc_offset"].to_numpy(), gazetteer.destinations()
    assert (destinations != np.arange(len(offsets))[:, None]).all()
    assert np.abs(offsets[destinations] - offsets[:, None]).max() <= gazetteer.MAX_TIME_ZONE_SHIFT


def test_homes_put_the_observed_hours_in_the_daytime(context):
    assert context.observed["ts"].dt.hour().is_between(1, 5).mean() > 0.15
    assert local_hours(context, context.observed).is_between(1, 5).mean() < 0.02


def test_sampled_times_are_ordered_waking_times_within_the_life(context):
    times = context.with_profile(context.sample_times(pl.lit(50), "test"), "from_ts", "to_ts")
    assert times.height == 48 * 50
    assert times.equals(times.sort("user", "ts"))
    assert times.select(pl.col("ts").is_between("from_ts", "to_ts").all()).item()
    assert local_hours(context, times).min() >= 6
