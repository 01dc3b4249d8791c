from dataclasses import replace

import polars as pl
import pytest

from personaworlds.schemas.tables.conversations import Aside, ChatKind
from personaworlds.transforms.world import scene_lines
from tests import lives

CHAT = ["user", "seq"]


def texts(shard, **settings):
    return lives.life(shard, **settings).tables["messages"]


def test_every_kind_of_chat_comes_up(world):
    assert set(world["chats"]["kind"]) == set(ChatKind)
    assert set(world["chats"]["aside"].drop_nulls()) == {Aside.TASTE, Aside.FORGET, Aside.CORRECTION, Aside.PLACE}
    assert world["chats"].filter(origin="generated").group_by("user").len()["len"].mean() == pytest.approx(53, abs=5)


def test_no_user_has_a_generated_chat_twice(world):
    chats = world["chats"].filter(origin="generated")
    whole = world["messages"].filter(speaker="assistant").join(chats, CHAT, "semi").group_by(CHAT).agg("text")
    assert not whole.select("user", pl.col("text").list.join(" ")).is_duplicated().any()


def test_the_test_split_has_its_own_words(world):
    spoken = world["messages"].join(world["users"], on="user").filter(pl.col("text").str.count_matches(" ") >= 5)
    test, others = (spoken.filter((pl.col("split") == "test") == is_test)["text"] for is_test in (True, False))
    assert len(test) > 300 and not set(test) & set(others)
    assert spoken.filter(split="validation")["text"].is_in(spoken.filter(split="train")["text"].implode()).any()


def test_a_project_calls_back_and_a_one_off_does_not(world):
    requests = world["chats"].drop_nulls("area").sort(CHAT)
    is_return = pl.col("project_id").is_not_null() & ~pl.col("project_id").is_first_distinct()
    assert requests.select((is_return == pl.col("callback_seq").is_not_null()).all()).item()
    assert 0.1 < requests["callback_seq"].count() / len(requests) < 0.4


def test_a_fact_that_nothing_needs_ends_with_its_session(world):
    facts = world["facts"].join(world["facts"].select(fact_id="replaced_fact_id"), on="fact_id", how="anti")
    passing = facts.filter(~pl.col("worth_keeping"))
    assert set((passing["valid_to"] - passing["valid_from"]).dt.total_minutes()) == {30}
    assert 0.2 < facts["worth_keeping"].mean() < 0.6 and facts["valid_to"].null_count() > 60


def test_disclosure_deepens_and_never_goes_back(world):
    stages = world["chats"].drop_nulls("stage").sort(CHAT).group_by("user").agg("stage")["stage"].to_list()
    assert all(own == sorted(own) for own in stages)
    assert sum(own[-1] == 4 for own in stages) > 20


def test_tastes_mostly_show_without_their_label(world):
    labels = world["claims"].claims.select("claim_id", topic_id=pl.col("topic_ids").list.first())
    cited = world["citations"].filter(relation="expresses", action="chat").join(labels, on="claim_id")
    said = cited.join(lives.topics(), on="topic_id").join(world["messages"].filter(speaker="user"), on=CHAT)
    named = said.group_by(CHAT).agg(pl.col("text").str.contains("(?i)" + pl.col("label")).any())["text"]
    assert len(named) > 150 and 0 < named.mean() < 0.5


def test_a_professional_is_never_a_beginner_at_their_trade(world):
    chats = world["chats"].join(world["standing_facts"].unique("user").select("user", "expertise"), on="user")
    assert chats["rules_out"].list.contains("expertise=cooking").sum() > 50
    assert not chats.select(pl.col("rules_out").list.contains("expertise=" + pl.col("expertise")).any()).item()


def test_the_words_do_not_depend_on_the_batches(monkeypatch):
    shard = lives.shard_of(lives.engagements(users=3))
    whole = texts(shard)
    monkeypatch.setattr(scene_lines, "SCENES_AT_ONCE", 7)
    assert texts(shard).equals(whole)


@pytest.mark.parametrize("platform", ["chatbot", "companion"])
def test_every_routed_event_gets_words_but_no_sensitive_or_scrubbed_item_is_quoted(platform):
    shard = lives.shard_of(lives.engagements(users=4, rows=400).with_columns(platform=pl.lit(platform)))
    tables = lives.life(shard).tables
    assert tables["events"].filter(origin="observed").join(tables["messages"], CHAT, "anti").is_empty()
    text = tables["messages"]["text"]
    assert text.str.contains("Cellar Door").any() and not text.str.contains("(?i)chemotherapy|PERSON>").any()


def test_a_question_is_quoted_unless_it_is_on_public_affairs():
    items = lives.catalogue().with_columns(
        text=pl.format("Should we all think more about {}?", pl.col("tags").list.first())
    )
    shard = lives.shard_of(lives.engagements(users=40, rows=40).with_columns(platform=pl.lit("chatbot")), items)
    topics = shard.population.topics.with_columns(item_kind=pl.lit("questions"))
    text = texts(replace(shard, population=replace(shard.population, topics=topics)))["text"]
    quoted = set(text.str.extract(r'"Should we all think more about ([^"?]+)').drop_nulls())
    assert "sushi" in quoted and not quoted & {"law", "chemotherapy"}


def test_the_assistant_only_answers_what_the_user_really_typed():
    log = lives.engagements(users=1, rows=20).with_columns(platform=pl.lit("chatbot"), user_text=pl.lit("why?"))
    tables = lives.life(lives.shard_of(log), chats={"share": 0}).tables
    speakers = tables["messages"].join(tables["chats"], on=CHAT).sort(*CHAT, "turn")["speaker"]
    assert speakers.to_list() == ["user", "assistant"] * 20


def test_everything_fits_in_a_life_of_two_days():
    settings = {"life": {"min_days": 2, "volume": 1}, "chats": {"episode_rate": 1}}
    events = lives.life(lives.shard_of(lives.engagements(users=4, rows=20, days=1)), **settings).tables["events"]
    spans = events.group_by("user").agg((pl.max("ts") - pl.min("ts")).dt.total_hours())["ts"]
    assert spans.max() <= 48 and "chat" in events.filter(origin="generated")["action"]
