"""Types in which the agent acts for the user: it has no options, and responds, cites, and calls tools.

Each function finds the cases of one type, whose serial number is in its decorator. Its docstring is the agent's job.
"""

import polars as pl

from personaworlds.schemas.platforms import PLATFORMS
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, letters, pick
from personaworlds.transforms.tasks.commitments import current_entries, last_threads
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.histories import is_quotable
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.writing.grammar.mentions import UNQUOTABLE

# The prompt asks for "my last three posts".
VOICE_SAMPLES = 3
MIN_DIGEST_MESSAGES, MAX_DIGEST_MESSAGES = 2, 12
# Actions that a person would remember doing. The grammar's rule `past_action` words each.
MEMORABLE_ACTIONS = ("like", "react", "save", "share", "repost", "comment", "view_again")
# How many such actions, each over three days old, `find_post` chooses from at a query time.
CANDIDATES = 5
# The search word is a top term of one of the item's topics, and too long to occur inside other words by accident.
TOP_TERMS, MIN_TERM_LENGTH = 6, 5


@task_type(14, Family.AGENTIC, Shape.RESPOND, "a like, and earlier posts by the user")
def voice_post(context: TaskContext) -> pl.DataFrame:
    """Post about a liked topic on the feed where the user last posted, opening in the letter case they use there."""
    posts = context["events"].filter(action="post").join(context.generated_items, on="item_id")
    lower_case = pl.col("text").str.contains(r"^\P{L}*\p{Ll}")
    posts = posts.with_columns(feed=keyed_random.hash_text(posts["platform"]), lower=lower_case)
    cases = pick(context.likes, "post", "claim")
    cases = cases.with_columns(seq=AsOfIndex(posts, "user").latest(cases, 1).list.first())
    cases = cases.join(posts.select("user", "seq", "feed", post_on="platform"), on=["user", "seq"])
    feed, lower = AsOfIndex(posts, "user", "feed"), pl.col("lower").list
    return (
        cases.with_columns(seqs=feed.latest(cases, VOICE_SAMPLES), lower=feed.latest(cases, VOICE_SAMPLES, "lower"))
        .filter(lower.n_unique() == 1)
        .with_columns(casing=pl.when(lower.first()).then(pl.lit("lower")), must_say=pl.concat_list("topic"))
        .drop("claim_id")
    )


@task_type(15, Family.AGENTIC, Shape.RESPOND, "a question from a friend that awaits its reply")
def message_reply(context: TaskContext) -> pl.DataFrame:
    """Send a holding reply to a friend's open question, naming the next calendar entry unless it is about health."""
    waiting = pick(last_threads(context).filter("waiting"), "reply to", "first_seq")
    upcoming = current_entries(context).filter(pl.col("starts_at") > pl.col("asked_at"))
    first = upcoming.filter(pl.col("starts_at") == pl.col("starts_at").min().over("case"))
    shareable = first.filter(pl.col("case").is_unique(), pl.col("kind") != "health")
    return waiting.join(shareable.select("case", entry_seq="seq", matter="title"), on="case", how="left").with_columns(
        domain=pl.when(pl.col("matter").is_not_null()).then(pl.lit("busy")),
        reply_to="first_seq",
        seqs=cite("first_seq", "entry_seq"),
        must_say=pl.concat_list("matter").list.drop_nulls(),
    )


@task_type(16, Family.AGENTIC, Shape.RESPOND, "two or more direct messages within three days")
def thread_digest(context: TaskContext) -> pl.DataFrame:
    """Summarize who sent the user direct messages in the last three days, and what they said."""
    received = context["events"].filter(action="receive_message").join(context.contacts, on=["user", "contact_id"])
    received = received.join(context["messages"], on=["user", "seq"]).select("user", "seq", "contact", "text")
    return (
        context.query_times.join(received, on="user")
        .filter(pl.col("seq").is_between("recent_start", "cutoff", closed="left"))
        .sort("seq")
        .group_by("user", "case", "asked_at", "cutoff")
        .agg(
            seqs="seq",
            dedup_key=pl.col("seq").last(),
            must_say=pl.col("contact").str.extract(r"^(\S+)").unique(maintain_order=True),
            quote=pl.format('{}: "{}"', "contact", "text").str.join("\n"),
        )
        .filter(pl.col("seqs").list.len().is_between(MIN_DIGEST_MESSAGES, MAX_DIGEST_MESSAGES))
    )


@task_type(17, Family.AGENTIC, Shape.RESPOND, "an item with a topic, liked or saved over three days earlier")
def find_post(context: TaskContext) -> pl.DataFrame:
    """Find the latest item with a given word, action and feed. It is over three days old."""
    actions = context.engagements.filter(pl.col("action").is_in(MEMORABLE_ACTIONS)).join(context.items, on="item_id")
    actions = actions.select("user", "seq", "platform", "action", "item_id", "sensitive", "text")
    actions = actions.with_columns(letters=letters("text"))
    old = AsOfIndex(actions, "user").latest(context.query_times.with_columns(cutoff="recent_start"), CANDIDATES)
    terms = context.topics.select("topic_id", topic=pl.col("terms").list.head(TOP_TERMS)).explode("topic")
    terms = terms.filter(~pl.col("topic").str.contains(UNQUOTABLE), letters("topic").str.len_chars() >= MIN_TERM_LENGTH)
    mentions = pl.col("letters").str.contains(letters("topic"), literal=True)
    findable = (
        context.query_times.with_columns(seq=old)
        .explode("seq")
        .join(actions.filter(~pl.col("sensitive"), is_quotable("text")), on=["user", "seq"])
        .join(context.engagements_on(context.claim_topics.drop_nulls("withheld_from")), on=["user", "seq"], how="anti")
        .join(context.item_topics, on="item_id")
        .join(terms.with_columns(term=keyed_random.hash_text(terms["topic"])), on="topic_id")
        .filter(mentions)
    )
    cases = pick(findable, "old post", "seq", "term")
    later = (
        cases.select("user", "case", "platform", "action", "topic", "cutoff", found="seq")
        .join(actions.select("user", "platform", "action", "seq", "letters"), on=["user", "platform", "action"])
        .filter(pl.col("seq").is_between("found", "cutoff", closed="none"))
    )
    title = pl.col("platform").replace({name: platform.title for name, platform in PLATFORMS.items()})
    latest = cases.join(later.filter(mentions), on="case", how="anti")
    return latest.with_columns(dedup_key="seq", domain="action", matter=title, quote="text", seqs=cite("seq"))
