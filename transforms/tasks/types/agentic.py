"""Doing things for the user. There are no options: the agent responds, cites, and calls tools."""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, letters, pick
from personaworlds.transforms.tasks.commitments import coming_entries, last_threads
from personaworlds.transforms.tasks.histories import is_showable
from personaworlds.transforms.tasks.tastes import Tastes
from personaworlds.transforms.writing.grammar.mentions import UNQUOTABLE

# The prompt asks for "my last three posts".
VOICE_SAMPLES = 3
FEWEST_IN_DIGEST, MOST_IN_DIGEST = 2, 12
# Deeds that a person would remember, and how many old ones there are to pick from at a moment.
DEEDS = ("like", "react", "save", "share", "repost", "comment", "view_again")
OLD_DEEDS = 5
# The word to find it by is one of its topic's first terms, and too long to be inside other words by chance.
TERMS, SHORTEST_TERM = 6, 5


def voice_post(tastes: Tastes) -> pl.DataFrame:
    """A post on a like, where the user last posted, and opening in the case in which they write there."""
    histories = tastes.histories
    posts = histories["events"].filter(action="post").join(histories.posts, on="item_id")
    posts = posts.with_columns(
        feed=keyed_random.hash_text(posts["platform"]), lower=pl.col("text").str.contains(r"^\P{L}*\p{Ll}")
    )
    cases = pick(tastes.likes, "post", "claim")
    cases = cases.with_columns(seq=AsOfIndex(posts, "user").latest(cases, 1).list.first()).join(
        posts.select("user", "seq", "feed", post_on="platform"), on=["user", "seq"]
    )
    there, lower = AsOfIndex(posts, "user", "feed"), pl.col("lower").list
    return (
        cases.with_columns(seqs=there.latest(cases, VOICE_SAMPLES), lower=there.latest(cases, VOICE_SAMPLES, "lower"))
        .filter(lower.n_unique() == 1)
        .with_columns(casing=pl.when(lower.first()).then(pl.lit("lower")), must_say=pl.concat_list("topic"))
        .drop("claim_id")
    )


def message_reply(tastes: Tastes) -> pl.DataFrame:
    """A holding reply to a friend's question, naming what is next in the calendar if that may be told."""
    histories = tastes.histories
    waiting = pick(last_threads(histories).filter("waiting"), "reply to", "first_seq")
    first = coming_entries(histories).filter(pl.col("starts_at") == pl.col("starts_at").min().over("case"))
    tellable = first.filter(pl.col("case").is_unique(), pl.col("kind") != "health")
    return waiting.join(tellable.select("case", entry_seq="seq", matter="title"), on="case", how="left").with_columns(
        domain=pl.when(pl.col("matter").is_not_null()).then(pl.lit("busy")),
        reply_to="first_seq",
        seqs=cite("first_seq", "entry_seq"),
        must_say=cite("matter"),
    )


def thread_digest(tastes: Tastes) -> pl.DataFrame:
    """Who wrote in the last three days, and what."""
    histories = tastes.histories
    received = (
        histories["events"]
        .filter(action="receive_message")
        .join(histories.contacts, on=["user", "contact_id"])
        .join(histories["messages"], on=["user", "seq"])
        .select("user", "seq", "contact", "text")
    )
    return (
        histories.moments.join(received, on="user")
        .filter(pl.col("seq").is_between("recent", "seen", closed="left"))
        .sort("seq")
        .group_by("user", "case", "asked_at", "seen")
        .agg(
            seqs="seq",
            about=pl.col("seq").last(),
            must_say=pl.col("contact").str.extract(r"^(\S+)").unique(maintain_order=True),
            quote=pl.format('{}: "{}"', "contact", "text").str.join("\n"),
        )
        .filter(pl.col("seqs").list.len().is_between(FEWEST_IN_DIGEST, MOST_IN_DIGEST))
    )


def find_post(tastes: Tastes) -> pl.DataFrame:
    """The last item with a certain word to which the user did a certain thing on one feed, over three days ago."""
    histories = tastes.histories
    deeds = histories.responses.filter(pl.col("action").is_in(DEEDS)).join(histories.items, on="item_id")
    deeds = deeds.select("user", "seq", "platform", "action", "item_id", "sensitive", "text", letters=letters("text"))
    moments = histories.moments
    old = moments.with_columns(seq=AsOfIndex(deeds, "user").latest(moments.with_columns(seen="recent"), OLD_DEEDS))
    terms = histories.topics.select("topic_id", topic=pl.col("terms").list.head(TERMS)).explode("topic")
    terms = terms.filter(~pl.col("topic").str.contains(UNQUOTABLE), letters("topic").str.len_chars() >= SHORTEST_TERM)
    mentions = pl.col("letters").str.contains(letters("topic"), literal=True)
    findable = (
        old.explode("seq")
        .join(deeds.filter(~pl.col("sensitive"), is_showable("text")), on=["user", "seq"])
        .join(histories.item_topics, on="item_id")
        .join(tastes.claimed.drop_nulls("withheld_from"), on=["user", "topic_id"], how="anti")
        .join(terms.with_columns(term=keyed_random.hash_text(terms["topic"])), on="topic_id")
        .filter(mentions)
    )
    cases = pick(findable, "old post", "seq", "term")
    since = (
        cases.select("user", "case", "platform", "action", "topic", "seen", found="seq")
        .join(deeds.select("user", "platform", "action", "seq", "letters"), on=["user", "platform", "action"])
        .filter(pl.col("seq").is_between("found", "seen", closed="none"))
    )
    return cases.join(since.filter(mentions), on="case", how="anti").with_columns(
        about="seq", domain="action", matter=pl.col("platform").str.to_titlecase(), quote="text", seqs=cite("seq")
    )
