"""Drops the past's scenes that rest on something that is gone: a row, an item, a claim, a topic or a name."""

from dataclasses import replace

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.schemas.vocabulary import Origin, Relation, State
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.privacy.name_lists import name_list
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.subjects import as_tags
from personaworlds.transforms.writing.mentions import quotable_topics

EVENT = ["user", "seq"]


def without_outdated(past: Past, shard: Shard, claims: Claims, topics: pl.DataFrame, privacy: PrivacySettings) -> Past:
    """`topics` are the earlier version's."""
    found = (
        *_without_their_item(past, shard),
        *_without_their_claim(past, claims),
        *_without_their_topic(past, shard),
        _with_withdrawn_words(past, topics, shard.population.topics, privacy.remove_names),
    )
    return without_scenes(past, pl.concat(rows.select(EVENT) for rows in found))


def without_scenes(past: Past, events: pl.DataFrame) -> Past:
    """The past without these events, the rest of their stories and threads, and the rows that describe any of them."""
    if events.is_empty():
        return past
    gone = _with_threads(past, events)
    steps = past["storylines"]
    stories = steps.join(steps.join(gone, on=EVENT, how="semi"), on="storyline_id", how="semi")
    gone = _with_callers(past, _with_threads(past, pl.concat([gone, stories.select(EVENT)])))
    tables = {
        name: rows.join(gone, on=EVENT, how="anti", maintain_order="left") if "seq" in rows else rows
        for name, rows in past.tables.items()
    }
    for name, owner, key in (("dm_threads", "events", "thread_id"), ("episodes", "chats", "episode_id")):
        tables[name] = tables[name].join(tables[owner], on=key, how="semi", maintain_order="left")
    return replace(past, tables=tables)


def _with_threads(past: Past, events: pl.DataFrame) -> pl.DataFrame:
    threaded = past["events"].drop_nulls("thread_id")
    threads = threaded.join(threaded.join(events, on=EVENT, how="semi"), on=["user", "thread_id"], how="semi")
    return pl.concat([events, threads.select(EVENT)])


def _with_callers(past: Past, events: pl.DataFrame) -> pl.DataFrame:
    """Adds the chats of their projects, and those that rely on any of them. A story's are among them already."""
    chats = past["chats"]
    facts = past["facts"].select("fact_id", given="seq")
    needs = chats.select(*EVENT, fact_id="recalled_fact_ids").explode("fact_id").join(facts, on="fact_id")
    needs = pl.concat([needs.select(*EVENT, "given"), chats.select(*EVENT, given="callback_seq").drop_nulls()])
    while True:
        callers = needs.join(events, left_on=["user", "given"], right_on=EVENT, how="semi")
        projects = chats.join(chats.join(events, on=EVENT, how="semi"), on="project_id", how="semi")
        more = pl.concat(rows.select(EVENT) for rows in (callers, projects)).join(events, on=EVENT, how="anti")
        if more.is_empty():
            return events
        events = pl.concat([events, more])


def _without_their_item(past: Past, shard: Shard) -> list[pl.DataFrame]:
    """Rows that the log has lost, and generated events on an item that this shard cannot tell is still published."""
    known = pl.concat(items["item_id"] for items in (past["items"], shard.items, shard.population.trending))
    shown = past["events"].filter(pl.col("item_id").is_not_null() | (pl.col("action") == "see_trending"))
    return [
        past["events"].filter(pl.col("obs").is_null(), origin=Origin.OBSERVED),
        shown.filter(~pl.col("item_id").is_in(known.implode()).fill_null(False), origin=Origin.GENERATED),
    ]


def _without_their_claim(past: Past, claims: Claims) -> list[pl.DataFrame]:
    cited = past.with_times("evidence").filter(pl.col("relation").is_in([Relation.EXPRESSES, Relation.RETRACTS]))
    resting = (cited, past["storylines"], past["calendar_entries"], past["directives"])
    states = claims.states.select("claim_id", "valid_from", "state")
    voiced = join_latest(cited.filter(relation=Relation.EXPRESSES), states, since="valid_from", by="claim_id")
    return [
        *(rows.drop_nulls("claim_id").join(claims.claims, on="claim_id", how="anti") for rows in resting),
        voiced.filter(pl.col("state").ne_missing(State.ACTIVE)),
    ]


def _without_their_topic(past: Past, shard: Shard) -> list[pl.DataFrame]:
    named = shard.population.topics.filter("claimable", ~pl.col("sensitive")).select("topic_id")
    about = (past["post_topics"], past["directives"], past["dm_threads"].rename({"first_seq": "seq"}))
    return [rows.drop_nulls("topic_id").join(named, on="topic_id", how="anti") for rows in about]


def _with_withdrawn_words(past: Past, before: pl.DataFrame, now: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
    """The scenes with a name that is listed for removal, or a label or hashtag that the topics may no longer show.

    A story has no words from the log but its own like's, so stories are not searched.
    """
    # A topic that has merely lost its items has nothing to hide.
    before, now = quotable_topics(before), quotable_topics(now.with_columns(n_items=1))
    labels = before.join(now, on="topic_id", how="anti")["label"]
    was, still = (topics.select(as_tags(pl.col("terms")).explode().drop_nulls()) for topics in (before, now))
    phrases = pl.concat([labels, "#" + was.join(still, on="terms", how="anti")["terms"]])
    if phrases.is_empty() and not names:
        return past["events"].clear()
    posts = past["events"].join(past["items"].select("item_id", "text"), on="item_id")
    written = (past["messages"].filter(origin=Origin.GENERATED), past["calendar"].rename({"title": "text"}), posts)
    texts = pl.concat(rows.select(*EVENT, "text") for rows in written)
    texts = texts.join(_with_threads(past, past["storylines"].select(EVENT)), on=EVENT, how="anti")
    has_phrase = _spaced(texts["text"]).str.contains_any(_spaced(phrases).to_list()) if len(phrases) else False
    return pl.concat([texts.filter(has_phrase), texts[sorted(name_list(names).find(texts["text"]))]])


def _spaced(texts: pl.Series) -> pl.Series:
    """In lower case with a space around each word, so that a phrase is found only as whole words."""
    return (" " + texts.str.to_lowercase() + " ").str.replace_all(r"[^\w#]+", " ")
