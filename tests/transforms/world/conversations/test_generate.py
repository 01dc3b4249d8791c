"""The SQL checks hold every built release to its tables. These tests cover what the checks cannot see."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.conversations import Aside, ChatKind
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.world.conversations.chat_wording import word_chats
from personaworlds.transforms.world.conversations.companion import choose_companions
from personaworlds.transforms.world.conversations.generate import generate_conversations, plan_conversations
from tests import lives

CHAT = ["user", "ref"]


def conversations_of(shard, **settings):
    return generate_conversations(lives.world_context(shard, **settings), Settings(**settings))


@cache
def busy():
    context = lives.world_context(lives.shard_of(lives.engagements(users=12, rows=1100)))
    return context, generate_conversations(context, Settings())


def generated_chats():
    _, generated = busy()
    return generated.tables["chats"].join(generated.events, on=CHAT).sort("user", "ts")


def test_every_kind_of_chat_and_aside_comes_up():
    chats = busy()[1].tables["chats"]
    assert set(chats["kind"]) == set(ChatKind)
    assert set(chats["aside"].drop_nulls()) == set(Aside)


def test_a_small_memory_overflows_with_facts_that_are_not_worth_keeping():
    counts = busy()[1].tables["facts"].group_by("user").agg(all=pl.len(), kept=pl.col("worth_keeping").sum())
    assert counts["all"].min() > 100
    assert (counts["kept"] < counts["all"] / 2).all()


def test_projects_run_over_days_and_rely_on_the_chat_before():
    projects = (
        generated_chats()
        .drop_nulls("project_id")
        .group_by("project_id")
        .agg(
            days=(pl.last("ts") - pl.first("ts")).dt.total_days(),
            chained=pl.col("callback_ref").eq_missing(pl.col("ref").shift()).all(),
            subjects=pl.n_unique("subject"),
        )
    )
    assert projects["days"].min() >= 2
    assert projects["chained"].all()
    assert projects["subjects"].max() == 1


def test_no_one_off_takes_up_the_subject_of_a_running_project():
    chats = generated_chats().join(grammar_tables.load().subjects.filter(source="everyday"), on="subject")
    projects = (
        chats.drop_nulls("project_id")
        .group_by("user", "subject", "project_id")
        .agg(begun=pl.min("ts"), ended=pl.max("ts"))
    )
    one_offs = chats.filter(pl.col("project_id").is_null()).join(projects, on=["user", "subject"])
    assert one_offs.filter(pl.col("ts").is_between("begun", "ended")).is_empty()


def test_only_project_chats_and_confidences_are_worth_keeping():
    chats = generated_chats()
    confides = chats["stage"].is_not_null() & chats["subject"].is_in(grammar_tables.load().confidences["key"].implode())
    assert chats["worth_keeping"].equals(chats["project_id"].is_not_null() | confides)


def test_a_trifle_ends_with_its_session_and_only_confidences_are_recalled():
    chats = generated_chats().drop_nulls("stage")
    facts = busy()[1].tables["facts"].join(chats, on=CHAT, how="semi")
    lifetimes = facts.select("worth_keeping", pl.col("valid_to") - pl.col("valid_from")).unique()
    assert set(lifetimes.rows()) == {(True, None), (False, timedelta(minutes=30))}
    assert set(chats.join(chats, left_on="ref", right_on="callback_ref")["worth_keeping"]) == {True}
    assert chats["callback_ref"].drop_nulls().is_unique().all()


def test_the_companions_chats_of_every_length_may_or_may_not_be_worth_keeping():
    generated = busy()[1]
    chats = generated.tables["chats"].drop_nulls("stage").join(generated.messages.group_by(CHAT).len(), on=CHAT)
    kept = dict(chats.group_by("len").agg(pl.mean("worth_keeping")).rows())
    assert kept == pytest.approx(dict.fromkeys((2, 4, 6, 8), 0.4), abs=0.2)


def test_some_users_shift_their_habits_and_some_do_not():
    habits = busy()[1].tables["memory_habits"].group_by("user").agg(n=pl.len(), distinct=pl.n_unique("areas"))
    assert set(habits["n"]) == {1, 2}
    assert habits["n"].equals(habits["distinct"])


def test_disclosure_deepens_through_all_four_stages():
    confidences = generated_chats().drop_nulls("stage").filter("worth_keeping")
    stages = confidences.group_by("user").agg(pl.col("stage").rle().struct.field("value"))
    assert stages["value"].to_list() == [[1, 2, 3, 4]] * 12


def test_a_cited_claims_topic_is_named_by_the_user():
    context, generated = busy()
    topics = context.interests.intervals.select("claim_id", "topic_id").unique().join(lives.topics(), on="topic_id")
    cited = generated.citations.join(topics, on="claim_id").join(generated.messages.filter(speaker="user"), on=CHAT)
    named = cited.group_by("ref", "claim_id", "relation").agg(
        named=pl.col("text").str.to_lowercase().str.contains(pl.col("label").str.to_lowercase(), literal=True).any()
    )
    assert len(named) == len(generated.citations)
    assert named["named"].all()
    assert set(named["relation"]) == {Relation.EXPRESSES, Relation.RETRACTS}


def test_the_assistant_does_not_take_the_users_relatives_for_its_own():
    said = busy()[1].messages.filter(speaker="assistant")["text"]
    assert said.str.contains("your (aunt|cousin|uncle)").any()
    assert not said.str.contains("(?i)my (aunt|cousin|uncle)").any()


def test_a_request_gives_its_facts_before_it_asks():
    context, _ = busy()
    lines = plan_conversations(context, Settings().chats).lines.with_row_index("place")
    asked = lines.filter(rule="request").select(*CHAT, asked="place")
    told = lines.filter(pl.col("rule").is_in(["side_fact", "passing.first"])).join(asked, on=CHAT)
    assert len(told) > len(asked)
    assert (told["place"] < told["asked"]).all()


def test_a_project_acts_on_no_fact_twice_and_each_of_its_chats_as_often_as_a_one_off():
    planned = plan_conversations(busy()[0], Settings().chats)
    used = planned.lines.filter(pl.col("rule").str.starts_with("fact_in_")).select(*CHAT, "errand")
    requests = planned.chats.drop_nulls("area").join(used, on=CHAT, validate="1:1")
    assert len(requests) == planned.chats["area"].count()
    assert not requests.select("project_id", "errand").drop_nulls().is_duplicated().any()
    places = requests.group_by(pl.col("project_id", "callback_ref").is_null())
    rates = places.agg(pl.col("errand").is_not_null().mean())["errand"]
    assert rates.to_list() == pytest.approx([0.5] * 3, abs=0.15)


def test_no_companion_has_its_users_name():
    context, generated = busy()
    names = generated.tables["companions"]["name"]
    namesakes = replace(context, people=context.people.with_columns(first_name=names))
    assert (choose_companions(namesakes)["name"] != names).all()


def test_a_users_chats_depend_neither_on_the_shard_nor_on_the_batches(monkeypatch):
    log, user_id = lives.engagements(users=5), lives.pseudonym("user 3")
    shard = lives.shard_of(log)
    with_others = conversations_of(shard).messages.filter(user=shard.users.filter(user_id=user_id)["user"].item())
    monkeypatch.setattr(word_chats, "LINES_AT_ONCE", 50)
    alone = conversations_of(lives.shard_of(log.filter(user_id=user_id))).messages
    assert_frame_equal(with_others.drop("user"), alone.drop("user"), check_row_order=False)


@pytest.mark.parametrize("platform", ["chatbot", "companion"])
def test_every_routed_event_gets_words_but_no_sensitive_or_scrubbed_item_is_quoted(platform):
    shard = lives.shard_of(lives.engagements(users=4, rows=400).with_columns(platform=pl.lit(platform)))
    generated = conversations_of(shard)
    assert generated.messages["ref"].n_unique() == len(shard.observed) + len(generated.events)
    text = generated.messages["text"]
    assert text.str.contains("#sushi").any()
    assert not text.str.contains("(?i)chemotherapy|PERSON>").any()


def test_a_statement_is_quoted_only_where_its_subject_is_known_and_harmless():
    items = lives.catalogue().with_columns(
        text=pl.format("We should all think more about {}.", pl.col("tags").list.first())
    )
    log = lives.engagements(users=2, rows=300).with_columns(platform=pl.lit("companion"))
    text = conversations_of(lives.shard_of(log, items)).messages["text"]
    quoted = set(text.str.extract(r'"We should all think more about ([^"]+)"').drop_nulls())
    assert "sushi" in quoted
    assert not quoted & {"law", "zorbling", "chemotherapy"}


def test_the_assistant_only_answers_what_the_user_really_typed():
    log = lives.engagements(users=1, rows=20).with_columns(platform=pl.lit("chatbot"), user_text=pl.lit("why?"))
    assert conversations_of(lives.shard_of(log), chats={"share": 0}).messages["speaker"].to_list() == ["assistant"] * 20


@pytest.mark.parametrize(
    "shard",
    [
        lambda: lives.shard_of(lives.engagements(users=1, rows=1)),
        lambda: lives.shard_of(lives.engagements(users=2, rows=60), with_topics=False),
        lambda: lives.shard_of(lives.engagements(users=2, rows=60), lives.catalogue().with_columns(text=pl.lit(""))),
    ],
)
def test_users_with_nothing_to_quote_still_chat(shard):
    generated = conversations_of(shard())
    assert set(generated.events["platform"]) == {"chatbot", "companion"}
    assert generated.citations.is_empty()
    assert generated.messages["text"].str.len_chars().min() > 0


def test_chats_fit_in_a_life_of_two_days():
    settings = {"life": {"min_days": 2, "volume": 1}, "chats": {"episode_rate": 1}}
    context = lives.world_context(lives.shard_of(lives.engagements(users=4, rows=20, days=1)), **settings)
    events = generate_conversations(context, Settings(**settings)).events.join(context.people, on="user")
    assert events.select(pl.col("ts").is_between("from_ts", "to_ts").all()).item()


@pytest.mark.parametrize(("rate", "episodes"), [(0, 0), (1, 3)])
def test_the_episode_rate_is_obeyed(rate, episodes):
    generated = conversations_of(lives.shard_of(lives.engagements(users=3)), chats={"episode_rate": rate})
    told = generated.tables["chats"].join(generated.tables["episodes"], on="episode_id")
    opened = told.join(generated.messages.filter(turn=0), on=CHAT)
    assert len(opened) == 3 * episodes
    assert opened.select(pl.col("text").str.to_lowercase().str.contains(pl.col("cue").str.to_lowercase()).all()).item()
