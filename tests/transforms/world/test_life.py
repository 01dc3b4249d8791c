from datetime import timedelta

import polars as pl
import pytest

from personaworlds.schemas.platforms import FEEDS, PLATFORMS
from personaworlds.schemas.tables import TABLES, conversations, life, storylines
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.engagements.shard import session_numbers
from tests import lives

GENERATED = pl.col("origin") == "generated"


@pytest.fixture(scope="module")
def shard():
    return lives.shard_of(lives.engagements(users=150, rows=200))


@pytest.fixture(scope="module")
def generated(shard):
    return lives.life(shard)


def of_user(generated, shard, user_id):
    user = shard.users.filter(user_id=user_id)["user"].item()
    frames = {name: frame for name, frame in generated.tables.items() if name != "items"}
    return {
        name: frame.filter(user=user).drop("user").sort([key for key in TABLES[name].key if key != "user_id"] or "*")
        for name, frame in frames.items()
    }


def test_every_table_has_rows_and_its_declared_columns(generated):
    assert set(generated.tables) == {table.name for table in (*life.TABLES, *storylines.TABLES, *conversations.TABLES)}
    for table in (*life.TABLES, *storylines.TABLES, *conversations.TABLES):
        declared = {"user" if name == "user_id" else name for name in table.schema.names}
        assert set(generated.tables[table.name].columns) == declared
        assert generated.tables[table.name].height > 0, table.name


def test_observed_events_stay_as_they_are(shard, generated):
    events = generated.tables["events"]
    places = shard.observed.select("user", seq=generated.seq_of_obs)
    found = places.join(events, on=["user", "seq"], maintain_order="left")
    assert found.select("ts", "signal").equals(shard.observed.select("ts", "signal"))
    assert found["item_id"].equals(shard.items["item_id"].gather(shard.observed["item"]))
    assert events.filter(~GENERATED).height == shard.observed.height


def test_one_timeline_numbers_all_events_in_time_order(generated):
    events = generated.tables["events"].sort("user", "seq")
    assert events["seq"].equals(events.select(pl.int_range(pl.len()).over("user")).to_series())
    assert events.select("user", "ts").equals(events.select("user", "ts").sort("user", "ts"))
    assert events["session"].equals(events.select(session_numbers()).to_series())


def test_a_life_does_not_depend_on_who_else_is_in_the_shard(shard, generated):
    alone = lives.shard_of(lives.engagements(users=3, rows=200).reverse())
    generated_alone = lives.life(alone)
    for user_id in alone.users["user_id"]:
        expected = of_user(generated, shard, user_id)
        for name, frame in of_user(generated_alone, alone, user_id).items():
            assert frame.equals(expected[name]), name


def test_the_seed_changes_what_is_invented():
    names = [set(lives.world_context(lives.shard_of(lives.engagements(), seed=seed)).people["name"]) for seed in (0, 1)]
    assert not names[0] & names[1]


def test_volume_follows_activity_and_not_the_span():
    def per_observed(**shape):
        profiles = lives.life(lives.shard_of(lives.engagements(users=3, **shape))).tables["profiles"]
        return profiles["n_generated"].sum() / profiles["n_observed"].sum()

    assert 0.12 <= per_observed(rows=3000, days=1) < 0.16
    assert 0.12 <= per_observed(rows=3000, days=3000) < 0.16


def test_no_volume_leaves_the_observed_events_on_every_platform():
    events = lives.life(life={"volume": 0}).tables["events"]
    assert events.filter(GENERATED).is_empty()
    assert events["platform"].n_unique() == len(PLATFORMS)


def test_one_row_gets_a_small_life_of_two_weeks():
    events = lives.life(lives.shard_of(lives.engagements(users=1, rows=1))).tables["events"]
    assert events["origin"][0] == "observed"
    assert timedelta(days=9) < events["ts"].max() - events["ts"].min() <= timedelta(days=14)
    assert {"post", "see_friend_post", "see_ad"} <= set(events["action"])


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(lambda log: lives.shard_of(log, with_topics=False), id="no topics"),
        pytest.param(lambda log: lives.shard_of(log.with_columns(pl.col("ts").dt.truncate("1d"))), id="only dates"),
        pytest.param(lambda log: lives.shard_of(log.with_columns(signal=pl.lit(Signal.IMPLICIT_NEGATIVE))), id="skips"),
        pytest.param(lambda log: lives.shard_of(log.with_columns(pl.col("ts").dt.offset_by("-70y"))), id="1956"),
    ],
)
def test_odd_logs_get_whole_lives(shape):
    tables = lives.life(shape(lives.engagements(users=3, rows=100))).tables
    assert tables["profiles"]["n_generated"].min() >= 15
    spans = tables["events"].group_by("user").agg(pl.col("ts").max() - pl.col("ts").min())["ts"]
    assert spans.dt.total_hours().min() > 13 * 24
    assert tables["messages"]["text"].str.contains(r"\w").all()


def test_an_empty_shard_has_empty_tables():
    generated = lives.life(lives.shard_of(lives.engagements(users=1).clear()))
    assert {frame.height for frame in generated.tables.values()} == {0}


def test_what_the_user_typed_opens_its_event():
    log = lives.engagements(users=1, rows=8).with_columns(user_text=pl.lit("{topic} <b>"), platform=pl.lit("chatbot"))
    typed = lives.life(lives.shard_of(log)).tables["messages"].filter(~GENERATED)
    assert typed.select("turn", "speaker", "text", "writer").rows() == [(0, "user", "{topic} <b>", None)] * 8


def test_nothing_expresses_a_claim_after_its_retraction(generated):
    retracted = generated.citations.filter(relation="retracts").group_by("claim_id").agg(retraction=pl.col("seq").min())
    expressed = generated.citations.filter(relation="expresses").join(retracted, on="claim_id")
    assert expressed.height > 0
    assert (expressed["seq"] < expressed["retraction"]).all()


def test_traits_are_spread_across_the_population(generated):
    profiles = generated.tables["profiles"].with_columns(generated.tables["users"]["name"])
    for trait in profiles.select(pl.col(pl.String)):
        if trait.n_unique() > 2:
            assert trait.value_counts(normalize=True)["proportion"].max() < 0.4, trait.name


def test_posts_comments_and_messages_are_filled(generated):
    on_feeds = generated.tables["events"].filter(pl.col("platform").is_in(FEEDS))
    written = generated.tables["messages"].join(on_feeds, on=["user", "seq"], how="semi").filter(speaker="user")["text"]
    assert len(written) > 500
    assert not written.str.contains(r"[{}<>\[\]|]|  |^ | $| [,.?]").any()


def test_generated_text_leaves_sensitive_and_scrubbed_items_alone(generated):
    tables = generated.tables
    texts = pl.concat([tables["messages"]["text"], tables["items"]["text"], tables["calendar"]["title"]])
    assert texts.str.contains("sushi").any()
    assert not texts.str.contains("(?i)chemotherapy|<PERSON>").any()
