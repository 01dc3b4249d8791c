from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.claims import TABLES
from personaworlds.transforms.claims import find_claims, with_interest_model
from personaworlds.transforms.engagements.shard import make_shard
from personaworlds.transforms.simulation import FeedSpec
from tests.planted import planted_shard
from tests.scenarios import ME, OTHERS, TURN, on_topic_rows, scenario


def remade(shard, change, seed=0):
    rows = shard.observed.join(shard.users, on="user").join(shard.items.select("item", "item_id"), on="item")
    item_topics = shard.item_topics.join(shard.items.select("item", "item_id"), on="item").drop("item")
    return make_shard(
        change(rows.sort("obs").drop("user", "item", "obs")),
        shard.items.drop("item"),
        item_topics,
        shard.population,
        seed,
    )


@pytest.fixture(scope="module")
def shard():
    return planted_shard(FeedSpec(users=40, seed=7))[0]


def test_claims_depend_on_neither_the_seed_nor_the_rest_of_the_shard(shard):
    few = shard.users["user_id"][5::6].implode()
    part = remade(shard, lambda rows: rows.filter(pl.col("user_id").is_in(few)), seed=99)
    whole, alone = (find_claims(each, Settings()) for each in (shard, part))
    for name in ("claims", "evidence", "states", "links"):
        wanted = getattr(whole, name).filter(pl.col("claim_id").is_in(alone.claims["claim_id"].implode()))
        assert len(wanted)
        assert_frame_equal(
            *(rows.drop("user", "obs", strict=False) for rows in (getattr(alone, name), wanted)), check_exact=True
        )
    assert len(alone.claims) == len(whole.claims.join(shard.users, on="user").filter(pl.col("user_id").is_in(few)))


def test_shuffled_items_leave_no_interest(shard):
    order = np.random.default_rng(0).permutation(len(shard.observed))
    shuffled = remade(shard, lambda rows: rows.with_columns(rows["item_id"].gather(order)))
    shuffled = replace(shuffled, population=with_interest_model(shuffled, Settings()))
    assert len(find_claims(shuffled, Settings()).claims.filter(kind="interest")) <= 0.05 * len(shard.users)


def test_runs_without_tastes_leave_nothing_long_term():
    shard, _ = planted_shard(FeedSpec(users=40, seed=7, tastes=False, topic_run=0.7))
    assert len(find_claims(shard, Settings()).claims.filter(kind="interest", horizon="long_term")) <= 0.1 * 40


@pytest.mark.parametrize(
    "rows",
    [
        ME.head(1),
        ME.with_columns(name=pl.lit(None, pl.String)),
        ME.with_columns(positive=False),
        ME.with_columns(positive=True, explicit=True, name=pl.lit("everything")),
        on_topic_rows("golf", TURN == 2, positive=True).with_columns(interaction_time=ME["interaction_time"][0]),
        ME.with_columns(object_id=pl.lit("one"), name=pl.lit("one")),
    ],
    ids=["one row", "no topics", "only negatives", "one topic", "one instant", "one item"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_logs_give_well_formed_tables(rows):
    shard = scenario(rows, others=OTHERS.clear())
    for each in (shard, replace(shard, observed=shard.observed.clear(), users=shard.users.clear())):
        found = find_claims(each, Settings())
        for table, frame in zip(TABLES, vars(found).values(), strict=True):
            stand_ins = {"user_id": "user", "seq": "obs"}
            assert set(frame.columns) == {stand_ins.get(name, name) for name in table.schema.names} - {"flagged"}
        assert set(found.states["claim_id"]) == set(found.evidence["claim_id"]) == set(found.claims["claim_id"])
        assert found.claims["effect"].is_finite().all()
