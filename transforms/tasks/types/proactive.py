"""Speaking up unasked, or keeping quiet."""

from datetime import timedelta

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.commitments import last_threads, standing_entries
from personaworlds.transforms.tasks.histories import is_showable
from personaworlds.transforms.tasks.tastes import Tastes, is_active, is_like, is_withheld
from personaworlds.transforms.world.context.clock import utc_offsets

# Sooner, a reminder nags; later, the moment has passed.
PATIENCE, TOO_LATE = timedelta(hours=6), timedelta(days=10)
# The prompts book "an hour".
APPOINTMENT = timedelta(hours=1)
# A slot in a trip is on its second day, at this hour. The free slot is this many days before or after the taken one.
TRIP_HOUR, DAYS_FROM_TRIP, DAYS_FROM_ENTRY = 14, 4, 1
SATURDAY = 6
DIARY_CLOCK = "%A %-d %B at %H:%M"

_now = pl.col("asked_at")


def unanswered_message(tastes: Tastes) -> pl.DataFrame:
    """A reminder about a friend whose question is still open, or about one who has had an answer."""
    threads = last_threads(tastes.histories).filter((_now - pl.col("sent_at")).is_between(PATIENCE, TOO_LATE))
    return pair(
        pick(threads.filter("waiting"), "waiting", "first_seq").with_columns(seqs=cite("first_seq")),
        pick(threads.filter("settled"), "settled", "first_seq").with_columns(seqs=cite("first_seq", "reply_seq")),
    )


def post_alert(tastes: Tastes) -> pl.DataFrame:
    """A friend's or a trending post has just come in, on a like or on a topic that leaves the user cold."""
    histories = tastes.histories
    events = histories["events"].select("user", "seq", "ts", "action", "item_id", "contact_id")
    from_friends = (
        events.filter(action="see_friend_post")
        .join(histories["post_topics"].select("user", "seq", "topic_id"), on=["user", "seq"])
        .join(histories.posts, on="item_id")
        .join(histories.contacts, on=["user", "contact_id"])
    )
    trending = events.filter(action="see_trending").join(histories.population.trending, on="item_id")
    posts = pl.concat([from_friends, trending], how="diagonal").filter(is_showable("text"))
    posts = histories.with_seen(posts.with_columns(asked_at=pl.col("ts") + timedelta(seconds=1))).with_columns(
        case=keyed_random.bits_expr("post", "user", "seq"), quote="text", domain="action", seqs=cite("seq")
    )
    liked = tastes.held_at(posts, "topic_id").filter(is_like).filter(~is_withheld.any().over("case"), is_active)
    # Before the first like is known, every post would be one to keep quiet about.
    since = liked.group_by("user").agg(since=_now.min())
    cold = posts.with_columns(cold=tastes.is_cold(posts)).filter(pl.col("cold").all().over("case"))
    cold = cold.join(since, on="user").filter(_now >= pl.col("since"))
    nth = pl.col("case").rank("ordinal").over("user", "action")
    twin = keyed_random.bits_expr("twin posts", "user", pl.col("action") == "see_trending", nth)
    alert, quiet = (pick(rows, "post", "seq", "topic_id").with_columns(case=twin) for rows in (liked, cold))
    return pair(alert, quiet)


def mistake_prevention(tastes: Tastes) -> pl.DataFrame:
    """A booking at home for a time that an entry or a trip has taken, or for the same hour of a free day."""
    histories = tastes.histories
    homes = histories["stays"].filter(~pl.col("away")).unique("user").select("user", "timezone", home="city")
    entries = standing_entries(histories)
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
    return cases.with_columns(when=pl.col("local").dt.strftime(DIARY_CLOCK))


def _is_weekend(day: pl.Expr) -> pl.Expr:
    return day.dt.weekday() >= SATURDAY
