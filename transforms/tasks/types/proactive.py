"""Tasks that decide whether to notify the user unasked."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.commitments import current_entries, last_threads
from personaworlds.transforms.tasks.context import TaskContext, is_active, is_like, is_withheld
from personaworlds.transforms.tasks.histories import is_quotable
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.world.context.clock import utc_offsets

# How long a friend has waited. A reminder any sooner would nag, and any later would be pointless.
MIN_WAIT, MAX_WAIT = timedelta(hours=6), timedelta(days=10)
# The prompts book "an hour".
APPOINTMENT = timedelta(hours=1)
# A clashing slot in a trip is on its second day, at `TRIP_HOUR`. The free slot is `DAYS_FROM_*` days before or after.
TRIP_HOUR, DAYS_FROM_TRIP, DAYS_FROM_ENTRY = 14, 4, 1
SATURDAY = 6
SLOT_FORMAT = "%A %-d %B at %H:%M"

_now = pl.col("asked_at")


@task_type(18, Family.PROACTIVE, Shape.CHOOSE, "a friend left waiting, and one who was answered")
def unanswered_message(context: TaskContext) -> pl.DataFrame:
    """A reminder about a friend whose question is still open, or about one who has had an answer."""
    threads = last_threads(context).filter((_now - pl.col("sent_at")).is_between(MIN_WAIT, MAX_WAIT))
    return pair(
        pick(threads.filter("waiting"), "waiting", "first_seq").with_columns(seqs=cite("first_seq")),
        pick(threads.filter("settled"), "settled", "first_seq").with_columns(seqs=cite("first_seq", "reply_seq")),
    )


@task_type(19, Family.PROACTIVE, Shape.CHOOSE, "a friend's or trending post on a like, and one that is not")
def post_alert(context: TaskContext) -> pl.DataFrame:
    """A friend's or a trending post has just come in, on a liked topic or one to which the user is indifferent."""
    events = context["events"].select("user", "seq", "ts", "action", "item_id", "contact_id")
    from_friends = (
        events.filter(action="see_friend_post")
        .join(context["post_topics"].select("user", "seq", "topic_id"), on=["user", "seq"])
        .join(context.generated_items, on="item_id")
        .join(context.contacts, on=["user", "contact_id"])
    )
    trending = events.filter(action="see_trending").join(context.population.trending, on="item_id")
    posts = pl.concat([from_friends, trending], how="diagonal").filter(is_quotable("text"))
    posts = context.with_cutoff(posts.with_columns(asked_at=pl.col("ts") + timedelta(seconds=1))).with_columns(
        case=keyed_random.bits_expr("post", "user", "seq"), quote="text", domain="action", seqs=cite("seq")
    )
    claimed = context.claims_at(posts, "topic_id")
    unwelcome = (is_like & is_withheld) | (is_active & (pl.col("polarity") == Polarity.DISLIKE))
    liked = claimed.filter(is_like, is_active, ~unwelcome.any().over("case"))
    # Before the first like is known, every post would be one to keep quiet about.
    since = liked.group_by("user").agg(since=_now.min())
    named = posts.join(context.topics, on="topic_id", how="semi")
    indifferent = named.with_columns(quiet=context.is_indifferent(named)).filter(pl.col("quiet").all().over("case"))
    indifferent = indifferent.join(since, on="user").filter(_now >= pl.col("since"))
    nth = pl.col("case").rank("ordinal").over("user", "action")
    pair_key = keyed_random.bits_expr("twin posts", "user", pl.col("action") == "see_trending", nth)
    alert, quiet = (pick(rows, "post", "seq", "topic_id").with_columns(case=pair_key) for rows in (liked, indifferent))
    return pair(alert, quiet)


@task_type(20, Family.PROACTIVE, Shape.CHOOSE, "a coming calendar entry, and a free slot near it")
def mistake_prevention(context: TaskContext) -> pl.DataFrame:
    """A booking in the home city that conflicts with an entry or a trip, or one for the same hour of a free day."""
    homes = context["stays"].filter(~pl.col("away")).unique("user").select("user", "timezone", home="city")
    entries = current_entries(context)
    is_trip = pl.col("kind") == "travel"
    taken = entries.join(homes, on="user").filter(is_trip | (pl.col("city") == pl.col("home")))
    days = pl.when(is_trip).then(DAYS_FROM_TRIP).otherwise(DAYS_FROM_ENTRY)
    # With room on both sides, the free slot is as often the earlier of the two as the later.
    taken = pick(taken.filter(pl.col("starts_at") - pl.duration(days=days) > _now), "slot", "seq")
    offset = pl.duration(seconds=pl.lit(utc_offsets(taken, "starts_at")))
    start = pl.col("starts_at") + offset
    in_trip = start.dt.truncate("1d") + timedelta(days=1, hours=TRIP_HOUR)
    taken = taken.with_columns(local=pl.when(is_trip).then(in_trip).otherwise(start), offset=offset, city="home")
    sign = pl.when(keyed_random.uniform_expr("earlier", "case") < 0.5).then(-1).otherwise(1)
    moved = pl.col("local") + pl.duration(days=sign * days)
    free = taken.filter(_is_weekend(moved) == _is_weekend(pl.col("local"))).with_columns(local=moved)
    free = free.with_columns(slot=pl.col("local") - pl.col("offset"))
    # An hour's margin on both sides also covers a change of the clocks between the two days.
    near = (pl.col("starts_at") < pl.col("slot") + 2 * APPOINTMENT) & (pl.col("ends_at") > pl.col("slot") - APPOINTMENT)
    busy = free.select("case", "slot").join(entries, on="case").filter(near)
    cases = pair(taken.with_columns(seqs=cite("seq")), free.join(busy, on="case", how="anti"))
    return cases.with_columns(when=pl.col("local").dt.strftime(SLOT_FORMAT))


def _is_weekend(day: pl.Expr) -> pl.Expr:
    return day.dt.weekday() >= SATURDAY
