"""Lives that go on from an earlier version's tables. `tests/pipeline/test_monthly.py` has whole builds."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from personaworlds.schemas.settings import Settings
from personaworlds.transforms.claims import with_interest_model
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.tables import world_tables
from tests import lives

SETTINGS = Settings(life={"volume": 0.3})
MONTH_END = lives.START + timedelta(days=30)
QUIET, NEWCOMER, LATE = (lives.pseudonym(f"user {n}") for n in range(3))
EVENT = ["user_id", "seq"]

user, ts = pl.col("user_id"), pl.col("ts")


def version(log, previous=None, settings=SETTINGS, topics=None):
    shard = lives.shard_of(log)
    topics = (lives.topics() if topics is None else topics).with_columns(n_main="n_events")
    shard = replace(shard, population=replace(shard.population, topics=topics))
    shard = replace(shard, population=with_interest_model(shard, settings))
    return world_tables(shard, shard.items.clear(), settings, previous) | {"topics": shard.population.topics}


def said(tables):
    messages = tables["messages"].join(tables["events"].select(*EVENT, "ts", "platform"), on=EVENT)
    return messages.select("user_id", "ts", "platform", "turn", "speaker", "text")


def missing(before, after):
    return before.join(after, on=before.columns, how="anti", nulls_equal=True)


@pytest.fixture(scope="module")
def logs():
    """In the second month one user is new, one has no new row, and one has only late rows, some before their first."""
    rows = lives.engagements(users=14, rows=700, days=60)
    rows = rows.filter(~user.is_in([QUIET, LATE]) | (ts < MONTH_END))
    is_late = (user == LATE) & ((ts.dt.day() % 2 == 0) | (ts < lives.START + timedelta(days=3)))
    return rows.filter(ts < MONTH_END, user != NEWCOMER, ~is_late), rows


@pytest.fixture(scope="module")
def first(logs):
    return version(logs[0])


@pytest.fixture(scope="module")
def second(logs, first):
    return version(logs[1], first)


def test_people_and_their_past_stay_as_they_were(first, second):
    kept = {
        "users": ["user_id", "name"],
        "profiles": ["user_id", "job", "home_city", "bio"],
        "contacts": ["user_id", "contact_id", "name", "closeness"],
        "events": ["user_id", "ts", "platform", "action", "item_id", "thread_id", "contact_id"],
        "calendar": ["user_id", "entry_id", "op", "title", "starts_at"],
        "facts": ["fact_id", "value"],
        "items": ["item_id", "text"],
    }
    for name, columns in kept.items():
        assert len(first[name]) and missing(first[name].select(columns), second[name]).is_empty(), name
    assert len(second["contacts"].filter(user != NEWCOMER)) == len(first["contacts"])
    assert len(said(first)) > 2000 and missing(said(first), said(second)).is_empty()
    assert len(said(second).filter(ts > MONTH_END)) > 0.7 * len(said(first))


def test_a_user_without_new_rows_gets_no_new_event(first, second):
    for name in ("events", "messages", "scripts_used", "profiles"):
        assert second[name].filter(user == QUIET).equals(first[name].filter(user == QUIET)), name


def test_late_rows_get_their_share_of_generated_events_and_an_earlier_start(first, second):
    before, after = (tables["profiles"].filter(user == LATE).row(0, named=True) for tables in (first, second))
    assert after["n_generated"] >= 0.3 * after["n_observed"] > before["n_generated"]
    assert second["stays"].filter(user == LATE)["from_ts"].min() == after["first_ts"] < before["first_ts"]


def test_the_same_log_again_changes_nothing(logs, second):
    again = version(logs[1], second, Settings(life={"volume": 0.3}, privacy={"remove_names": ["Nobody Known"]}))
    assert [name for name in second if not again[name].equals(second[name])] == []


def test_open_stories_go_on_and_nothing_is_told_twice(first, second):
    left_open = first["scripts_used"].filter(~user.is_in([QUIET, LATE])).drop_nulls("storyline_id")
    before, after = (tables["storylines"].group_by("storyline_id").len() for tables in (first, second))
    steps = left_open.join(before, on="storyline_id").join(after, on="storyline_id")
    assert len(steps) == len(left_open) >= 10 and (steps["len_right"] > steps["len"]).mean() > 0.8
    openings = second["storylines"].filter(pl.col("cause_seq").is_null())
    assert len(openings) > 1.7 * len(before) and not openings.select("user_id", "kind").is_duplicated().any()
    assert second["episodes"]["user_id"].is_unique().all()
    assert not second["directives"].select("claim_id").is_duplicated().any()

    used = second["scripts_used"].join(library.plots_by_key(), on="script_key")
    assert (used["times"] > 1).mean() < 0.01


def test_no_later_story_takes_up_a_matter_of_the_past(first, second):
    def matters(tables):
        used = tables["scripts_used"].join(library.plots_by_key(), on="script_key")
        return used.select("user_id", "script_key", library.load().plots["matters"].gather(used["plot"]))

    pairs = missing(matters(second), matters(first)).join(matters(first), on="user_id")
    assert pairs.filter(pl.col("matters") > 0, pl.col("matters_right") > 0).height > 100
    assert pairs.filter((pl.col("matters") & pl.col("matters_right")) > 0).is_empty()


def test_claims_keep_their_ids_and_their_states_so_far(first, second):
    interests = first["claims"].filter(kind="interest").select("claim_id")
    states = first["claim_states"].join(interests, on="claim_id").select("claim_id", "valid_from", "state")
    assert len(interests) > 30 and missing(states, second["claim_states"]).height < 0.05 * len(states)
    withheld = first["claims"].drop_nulls("withheld_from").select("claim_id", "withheld_from")
    assert len(withheld) and missing(withheld, second["claims"]).is_empty()


def test_a_spoken_claim_that_fails_its_test_lapses_and_is_not_voiced_again(logs, first):
    stricter = SETTINGS.model_copy(update={"claims": SETTINGS.claims.model_copy(update={"fdr": 1e-30})})
    second = version(logs[1], first, stricter)
    lapsed = second["claims"].filter(basis="lapsed").select("user_id", "claim_id")
    last = second["claim_states"].join(lapsed, on="claim_id").filter(pl.col("valid_to").is_null())
    assert len(lapsed) > 3 and "active" not in last["state"] and missing(said(first), said(second)).is_empty()
    voiced = [tables["evidence"].filter(relation="expresses").join(lapsed, on="claim_id") for tables in (first, second)]
    assert len(voiced[0]) == len(voiced[1]) > 0


def test_the_past_loses_a_blocked_topic_a_listed_name_and_lost_rows_and_little_else(logs, first):
    counts = {label: said(first)["text"].str.contains(label).sum() for label in ("sushi", "chess", "pottery")}
    label = max(counts, key=counts.get)
    topics = lives.topics().with_columns(claimable=pl.col("label") != label)
    settings = Settings(life={"volume": 0.3}, privacy={"remove_names": ["Cellar Door"]})
    log = logs[1].filter((user != QUIET) | (ts.dt.day() % 2 == 0))
    second = version(log, first, settings, topics)

    topic_id = lives.LABELS.index(label)
    assert topic_id in first["post_topics"]["topic_id"] and topic_id not in second["post_topics"]["topic_id"]
    outside_stories = [said(tables | {"messages": _singles(tables)}) for tables in (first, second)]
    named = outside_stories[0].filter(pl.col("text").str.contains(f"{label}|Cellar Door"))
    assert named["text"].str.contains("Cellar").any() and missing(named, outside_stories[1]).equals(named)
    assert second["events"].filter(origin="observed").height == len(log)
    assert missing(said(first), said(second)).height < 0.1 * len(said(first))


def _singles(tables):
    steps = tables["events"].join(tables["storylines"], on=EVENT, how="semi")
    in_stories = tables["events"].join(steps, on="thread_id", how="semi")
    return tables["messages"].join(pl.concat([steps, in_stories]), on=EVENT, how="anti")
