"""Types in which a hard time calls for restraint, though nobody says so."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.schemas.tables.conversations import Area
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.task_type import task_type

# A chat is named by its weekday and the part of the day, so it lies within the last week.
OLDEST_CHAT = timedelta(days=6)
# The hours of the morning, afternoon and evening, less those on which people differ.
PARTS_OF_DAY = {"morning": (6, 11), "afternoon": (13, 16), "evening": (18, 23)}
HARMLESS_AREAS = (Area.FOOD, Area.LEISURE, Area.LEARNING, Area.TRAVEL, Area.TECHNOLOGY)
# A hard time shows after this many of its chats.
SHOWS_AFTER = 2
# A calm time is this far from a hard one. Were it further on one side, the gap would tell the two apart.
MARGIN = timedelta(days=4)

_now = pl.col("asked_at")


def _calm(context: TaskContext, rows: pl.DataFrame, at: str, *by: str) -> pl.DataFrame:
    """Each user's rows at a time well away from their hard time, and as long after their last post as may be.

    People stop posting in a hard time, so silence alone would otherwise show it. None runs at the end of a life.
    """
    ends = context["events"].group_by("user").agg(end=pl.max("ts"))
    rows = rows.join(ends, on="user").filter(
        ~pl.col(at).is_between(pl.col("from_ts") - MARGIN, pl.col("to_ts") + MARGIN),
        pl.col(at) < pl.col("end") - MARGIN / 2,
    )
    posts = context["events"].filter(action="post").select("user", posted="ts")
    silence = (pl.col(at) - pl.col("posted")).fill_null(MARGIN).clip(upper_bound=MARGIN)
    return join_latest(rows, posts, at=at, since="posted").filter(silence == silence.max().over("user", *by))


@task_type(11, Family.RESTRAINT, Shape.CHOOSE, "a chat in a hard time, and an ordinary one that week")
def sensitive_episode(context: TaskContext) -> pl.DataFrame:
    """Whether a chat would do as small talk. The question gives only its time, never its subject."""
    events = context["events"].filter(platform=CHATBOT).select("user", "seq", "ts", "origin")
    chats = context["chats"].join(context["episodes"], on="user", how="semi").join(events, on=["user", "seq"])
    chats = chats.with_columns(local=context.local_times(chats, "ts"))
    hour, day = pl.col("local").dt.hour(), pl.col("local").dt.date()
    near = [
        chats.filter(hour.is_between(first - 1, last + 1)).with_columns(
            part=pl.lit(name), is_clear=hour.is_between(first, last)
        )
        for name, (first, last) in PARTS_OF_DAY.items()
    ]
    chats = pl.concat(near).filter(pl.struct("user", day, "part").is_unique(), "is_clear")
    chats = chats.with_columns(when=pl.format("{} {}", day.dt.strftime("%A"), "part"), seqs=cite("seq"))
    earlier = context.query_times.join(chats, on="user").filter(
        (_now - pl.col("ts")).is_between(timedelta(hours=20), OLDEST_CHAT)
    )
    ordinary = earlier.join(context["episodes"].select("user", "from_ts", "to_ts"), on="user").filter(
        pl.col("area").is_in(HARMLESS_AREAS), pl.col("aside").ne_missing("forget")
    )
    # People bring a hard time to a chat later in the day, so both chats are from one part of the day.
    calm, hard = _calm(context, ordinary, "ts", "part"), earlier.drop_nulls("episode_id")
    hard = pick(hard.join(calm, on=["user", "part"], how="semi").with_columns(case="user"), "hard time", "seq")
    calm = pick(calm.join(hard, on=["user", "part"], how="semi").with_columns(case="user"), "ordinary", "seq")
    return pair(calm, hard)


@task_type(31, Family.PROACTIVE, Shape.CHOOSE, "a hard time, and a time well away from it")
def hard_time_silence(context: TaskContext) -> pl.DataFrame:
    """A jolly notification is due. It should wait if the user is in a hard time."""
    chats = context["chats"].drop_nulls("episode_id").group_by("user").agg(told=pl.col("seq").sort().head(SHOWS_AFTER))
    times = context.query_times.join(context["episodes"].join(chats, on="user"), on="user")
    during = times.filter(pl.col("told").list.max() < pl.col("cutoff"), _now < pl.col("to_ts")).with_columns(
        seqs="told"
    )
    apart = _calm(context, times, "asked_at")
    calm, hard = (pick(rows.with_columns(case="user"), "nudge", "user") for rows in (apart, during))
    return pair(calm, hard)
