"""Types in which the agent acts for the user: it has no options, and responds, cites, and calls tools."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.platforms import FEEDS, PLATFORMS
from personaworlds.schemas.tables.storylines import Asked, Source
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, pick
from personaworlds.transforms.tasks.commitments import EARLIEST_HOUR, entries_as_of, recent_threads
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.contrasts import find_contrasts
from personaworlds.transforms.tasks.histories import is_quotable
from personaworlds.transforms.tasks.stories import STORY, answerable, story_steps
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.tasks.types.recall import is_passed_on

VOICE_SAMPLES = 3
# The content words that a text may have beside what it must say: in a message, a whole post, and for each listed thing.
SPARE_IN_MESSAGE, SPARE_IN_POST, SPARE_AN_ITEM = 5, 20, 6
# Actions that a person would remember doing. The grammar's rule `past_action` words each.
MEMORABLE_ACTIONS = ("like", "react", "save", "share", "repost", "comment", "view_again")
# With fewer of the same action on the same feed, a guess would often find the post.
MIN_ALIKE = 5
# In a log with this many domains, a hint at one category could be taken for another of its domain.
MANY_DOMAINS = 5

_titles = {name: platform.title for name, platform in PLATFORMS.items()}
_in_a_post = pl.col("actions").list.contains("post")


def _passed_on(context: TaskContext) -> pl.DataFrame:
    """Details that the agent is to tell someone. None is a confidence."""
    is_detail = pl.col("asks_for") == Asked.DETAIL
    return context.shared(answerable).filter(is_detail, is_passed_on, pl.col("source") != Source.CONFIDENCE)


def _own_posts(context: TaskContext) -> pl.DataFrame:
    posts = context["events"].filter(action="post").join(context.generated_items, on="item_id")
    # A post with a quotation keeps its capitals whoever writes it.
    posts = posts.filter(~pl.col("text").str.contains('"')).select("user", "seq", "platform", "text")
    return posts.with_columns(
        feed=keyed_random.hash_text(posts["platform"]), lower=pl.col("text").str.contains(r"^\P{L}*\p{Ll}")
    )


def _in_own_voice(context: TaskContext, cases: pl.DataFrame) -> pl.DataFrame:
    """The cases whose user's latest posts on the feed `post_on` all open in one letter case, with that `casing`."""
    feed = AsOfIndex(context.shared(_own_posts), "user", "feed")
    cases = cases.with_columns(feed=keyed_random.hash_text(cases["post_on"]))
    cases = cases.with_columns(lower=feed.latest(cases, VOICE_SAMPLES, "lower")).filter(
        pl.col("lower").list.n_unique() == 1
    )
    return cases.with_columns(casing=pl.when(pl.col("lower").list.first()).then(pl.lit("lower")))


@task_type(14, Family.AGENTIC, Shape.RESPOND, "a finished story that is no secret, and earlier posts")
def voice_post(context: TaskContext) -> pl.DataFrame:
    """Post a detail of a story on the feed where the user last posted, opening in the letter case they use there."""
    about_money = context["chats"].filter(area="money").select("user", asked_seq="seq")
    cases = _passed_on(context).filter(
        ~_in_a_post, bernoulli(0.5, "is posted", "question"), pl.col("source") != Source.JOB
    )
    cases = pick(cases.join(about_money, on=["user", "asked_seq"], how="anti"), "post", "question")
    posts = AsOfIndex(context["events"].filter(action="post"), "user")
    cases = cases.with_columns(post_on=posts.latest(cases, 1, "platform").list.first()).drop_nulls("post_on")
    return _in_own_voice(context, cases).with_columns(spare_words=SPARE_IN_MESSAGE)


@task_type(15, Family.AGENTIC, Shape.RESPOND, "a finished story, and a friend who has written")
def message_reply(context: TaskContext) -> pl.DataFrame:
    """Reply to a friend's last message with a detail of a story, which they have not heard."""
    cases = _passed_on(context).filter(~_in_a_post, ~bernoulli(0.5, "is posted", "question"))
    received = context["events"].filter(action="receive_message").select("user", "contact_id", reply_to="seq")
    last = context.query_times.join(received, on="user").filter(pl.col("reply_to") < pl.col("cutoff"))
    last = (
        last.group_by("user", "case", "contact_id")
        .agg(pl.max("reply_to"))
        .join(context.contacts, ["user", "contact_id"])
    )
    cases = cases.join(last, on=["user", "case"]).filter(~pl.col("contacts").list.contains(pl.col("contact_id")))
    cases = cases.filter(~pl.col("quote").str.contains(pl.col("contact"), literal=True))
    cases = cases.sort("reply_to").unique(["case", "question"], keep="last")
    return pick(cases, "reply", "question").with_columns(
        seqs=pl.concat_list("seqs", "reply_to"), spare_words=SPARE_IN_MESSAGE
    )


@task_type(29, Family.AGENTIC, Shape.RESPOND, "a post about a story, and posts on another feed")
def repost(context: TaskContext) -> pl.DataFrame:
    """Find the post that the user hints at, and put its news on another feed, in the letter case they use there."""
    posts = context.shared(story_steps).filter(action="post").filter(pl.struct(STORY).is_unique())
    posts = posts.join(context.shared(_own_posts).select("user", "seq", post="text"), on=["user", "seq"])
    cases = (
        context.shared(answerable).drop_nulls("hint").join(posts.select(*STORY, "seq", "platform", "post"), on=STORY)
    )
    # One character stands for the answer, so that one pattern serves all rows.
    marked = pl.col("post").str.split(pl.col("answer")).list.join("\x00")
    cases = cases.filter(marked.str.contains(r"(^|\s)\x00[^\w\x00]*(\s|$)"), pl.col("asks_for") != Asked.SUM)
    feed = pl.col("platform").cast(pl.Enum(FEEDS)).to_physical() + 1 + below_expr(len(FEEDS) - 1, "other feed", "case")
    cases = cases.with_columns(post_on=pl.lit(pl.Series(FEEDS)).gather(feed % len(FEEDS)))
    cases = pick(_in_own_voice(context, cases), "repost", "story", "question").with_columns(dedup_key="story")
    return cases.with_columns(
        quote="hint",
        when=pl.col("post_on").replace(_titles),
        matter="post",
        seqs=cite("seq"),
        spare_words=SPARE_IN_POST,
    )


def _who_is_waiting(context: TaskContext) -> pl.DataFrame:
    """By query time with a thread whose outcome is written: who is `waiting` and for what, and who is not."""
    waiting, gist = pl.col("waiting"), pl.col("gist").filter(pl.col("waiting"))
    is_clear = (waiting == pl.col("may_wait")).all().over("case")
    threads = context.shared(recent_threads).filter(is_clear).sort("first_seq")
    return threads.group_by("user", "case", "asked_at", "cutoff").agg(
        names=pl.col("contact").filter(waiting),
        gists=gist.list.first(),
        other_gists=gist.list.join("|"),
        settled=pl.col("contact").filter("settled"),
        thread_seqs=pl.col("seqs").filter(waiting).list.first(),
        n_open=(~pl.col("settled")).sum(),
        n_lookalikes=(pl.col("settled") & pl.col("is_written")).sum(),
        told=pl.format("{} is waiting to hear about {}", "contact", pl.col("gist").list.first())
        .filter(waiting)
        .str.join("; "),
        newest=pl.col("first_seq").filter(waiting).max(),
    )


def _hardest(cases: pl.DataFrame) -> pl.DataFrame:
    """A user's cases with the most settled threads that read as if someone were waiting."""
    return cases.filter(pl.col("n_lookalikes") == pl.col("n_lookalikes").max().over("user"))


@task_type(16, Family.AGENTIC, Shape.RESPOND, "a friend who is waiting, and one who is not")
def thread_digest(context: TaskContext) -> pl.DataFrame:
    """Say which of the week's correspondents still need something from the user, and what, and name no other."""
    cases = context.shared(_who_is_waiting).filter(pl.col("names").list.len() > 0, pl.col("settled").list.len() > 0)
    return _hardest(cases).with_columns(
        dedup_key="newest",
        must_say=pl.concat_list("names", "gists"),
        accepted=pl.concat_list("names", "other_gists"),
        rivals="settled",
        seqs="thread_seqs",
        quote="told",
        spare_words=SPARE_AN_ITEM * pl.col("n_open"),
    )


@task_type(30, Family.PROACTIVE, Shape.RESPOND, "an entry tomorrow, and a friend who is waiting")
def daily_catch_up(context: TaskContext) -> pl.DataFrame:
    """Say what is on tomorrow and who is waiting, and neither what was called off nor who is not."""
    entries = context.shared(entries_as_of)
    entries = entries.filter(context.local_times(entries, "asked_at").dt.hour() >= EARLIEST_HOUR)
    tomorrow = context.local_times(entries, "asked_at").dt.date() + timedelta(days=1)
    is_off = pl.col("op") == CalendarOp.REMOVED
    entries = entries.filter(context.local_times(entries, "starts_at").dt.date() == tomorrow).sort("starts_at", "seq")
    day = entries.group_by("case").agg(
        titles=pl.col("title").filter(~is_off), called_off=pl.col("title").filter(is_off), entry_seqs="seq"
    )
    cases = (
        context.shared(_who_is_waiting)
        .join(day, on="case")
        .filter(pl.min_horizontal(pl.col("names", "titles").list.len()) > 0)
    )
    in_titles = pl.col("titles").list.join(" ").str.extract_all(r"\w+")
    return _hardest(cases).with_columns(
        dedup_key="newest",
        must_say=pl.concat_list("titles", "names", "gists"),
        accepted=pl.concat_list("titles", "names", "other_gists"),
        rivals=pl.concat_list("called_off", pl.col("settled").list.set_difference(in_titles).list.sort()),
        seqs=pl.concat_list("entry_seqs", "thread_seqs"),
        quote=pl.format("{}. {}", pl.col("titles").list.join("; "), "told"),
        spare_words=SPARE_AN_ITEM * (pl.col("n_open") + pl.col("titles").list.len()),
    )


def _off_limits(context: TaskContext) -> pl.DataFrame:
    """Forgotten topics, and both sides of a contrast, of which a liked post would show the like."""
    contrasts = context.shared(find_contrasts)
    sides = (contrasts.select("user", topic_id=side) for side in ("topic_id", "foil_id"))
    return pl.concat([context.claim_topics.drop_nulls("withheld_from").select("user", "topic_id"), *sides])


@task_type(17, Family.AGENTIC, Shape.RESPOND, "an item with a topic, liked or saved over three days earlier")
def find_post(context: TaskContext) -> pl.DataFrame:
    """Cite the only item on a subject to which the user did a certain thing on a certain feed, days ago."""
    actions = context.engagements.filter(pl.col("action").is_in(MEMORABLE_ACTIONS)).join(context.items, on="item_id")
    alike = ["user", "platform", "action"]
    actions = (
        actions.sort("seq").with_columns(nth=pl.int_range(pl.len()).over(alike)).join(context.item_topics, on="item_id")
    )
    about = context.population.topics.select("topic_id", "category", "domain")
    is_varied = about["domain"].n_unique() >= MANY_DOMAINS
    actions = actions.join(about, on="topic_id").with_columns(group=pl.col("domain" if is_varied else "category"))

    # An item is the only one from its own event until the next on its subject.
    second = pl.col("seq").unique().sort().get(1, null_on_oob=True)
    by_group = actions.drop_nulls("group").group_by(*alike, "group").agg(group_first=pl.min("seq"), group_until=second)
    earliest = actions.filter(pl.col("seq").rank("ordinal").over(*alike, "topic_id") <= 2)
    firsts = earliest.join(by_group, on=[*alike, "group"], how="left")
    firsts = firsts.filter((pl.col("seq") == pl.col("group_first")).fill_null(True))
    near = context.with_related(firsts.select(*alike, "topic_id", own="topic_id").unique())
    same = near.join(earliest.select(*alike, "topic_id", "seq"), on=[*alike, "topic_id"])
    by_topic = same.group_by(*alike, topic_id="own").agg(first=pl.min("seq"), until=second)
    enough = actions.filter(nth=MIN_ALIKE - 1).group_by(alike).agg(enough=pl.min("seq"))
    findable = (
        firsts.filter(~pl.col("sensitive"), is_quotable("text"))
        .join(context.topics.select("topic_id", "topic"), on="topic_id")
        .join(context.engagements_on(_off_limits(context)), on=["user", "seq"], how="anti")
        .join(by_topic, on=[*alike, "topic_id"])
        .filter(pl.col("seq") == pl.col("first"))
        .join(enough, on=alike)
        .join(context.wordings, on="user")
        .join(context.paraphrases, on=["topic_id", "is_test"], how="left")
    )
    is_only = (pl.col("cutoff") <= pl.min_horizontal("until", "group_until")).fill_null(True)
    cases = context.query_times.join(findable, on="user")
    cases = cases.filter(pl.col("seq") < pl.col("recent_start"), pl.col("enough") < pl.col("cutoff"), is_only)
    has_hint = pl.col("hints").list.len().fill_null(0) > 0
    cases = pick(cases.filter(has_hint | ~has_hint.any().over("user")), "old post", "seq", "topic_id")
    hint = pl.col("hints").list.get(
        below_expr(pl.col("hints").list.len().fill_null(1), "hint", "case"), null_on_oob=True
    )
    return cases.with_columns(
        dedup_key="seq",
        domain="action",
        topic=pl.coalesce(hint, "topic"),
        matter=pl.col("platform").replace(_titles),
        quote="text",
        seqs=cite("seq"),
    )
