"""Types that decide whether to speak up unasked."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.platforms import CALENDAR
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.commitments import EARLIEST_HOUR, current_entries, entries_as_of, recent_threads
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.stories import STORY, story_steps, told_stories
from personaworlds.transforms.tasks.task_type import task_type

# The prompts book "an hour", which starts this far into the entry that it clashes with.
APPOINTMENT, LATE_START = timedelta(hours=1), timedelta(minutes=30)
# The free slot is a day before or after the clashing one, which in a trip is at this hour of its first or last evening.
TRIP_HOUR = 17
# The grammar has words for each day up to this many ahead.
MOST_DAYS_AHEAD = 10
SATURDAY = 6
# The prompts say "the next few days".
SOON = timedelta(days=3)
HOURS = ("twelve", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven")

_now = pl.col("asked_at")


@task_type(18, Family.PROACTIVE, Shape.CHOOSE, "a friend left waiting, and one who was not")
def unanswered_message(context: TaskContext) -> pl.DataFrame:
    """Whether a friend still needs something. Who wrote last, and whether it was a question, does not tell."""
    threads = context.shared(recent_threads).filter("is_written")
    waiting, settled = (pick(threads.filter(side), side, "first_seq") for side in ("waiting", "settled"))
    return pair(waiting, settled, apart=True)


@task_type(20, Family.PROACTIVE, Shape.CHOOSE, "a coming calendar entry, and a free slot near it")
def mistake_prevention(context: TaskContext) -> pl.DataFrame:
    """A booking at home that conflicts with an entry or a trip, or one for the same hour of a free day."""
    homes = context["stays"].filter(~pl.col("away")).unique("user", keep="first").select("user", home="city")
    trips = context["stays"].filter("away").select("user", starts_at="from_ts", ends_at="to_ts", is_trip=True)
    entries = context.shared(current_entries)
    taken = entries.join(homes, on="user").join(trips, on=["user", "starts_at", "ends_at"], how="left")
    is_trip, at_home = pl.col("is_trip").is_not_null(), pl.col("city") == pl.col("home")
    on_the_half_hour = pl.col("starts_at").dt.minute() % 15 == 0
    taken = taken.filter(is_trip | at_home & on_the_half_hour & (pl.col("ends_at") - pl.col("starts_at") > LATE_START))
    start = pl.lit(context.local_times(taken, "starts_at"))
    is_earlier = keyed_random.uniform_expr("earlier", "user", "seq") < 0.5
    last_day = pl.lit(context.local_times(taken, "ends_at")) - timedelta(days=1)
    in_trip = pl.when(is_earlier).then(start).otherwise(last_day).dt.truncate("1d") + timedelta(hours=TRIP_HOUR)
    taken = taken.with_columns(
        local=pl.when(is_trip).then(in_trip).otherwise(start + LATE_START),
        local_start=start,
        offset=start - pl.col("starts_at").dt.replace_time_zone(None),
        today=context.local_times(taken, "asked_at"),
        city="home",
    ).filter(pl.col("local") > pl.col("local_start"))
    ahead = (pl.col("local").dt.date() - pl.col("today").dt.date()).dt.total_days()
    can_be_said = ahead.is_between(1, MOST_DAYS_AHEAD) & (pl.col("today").dt.hour() >= EARLIEST_HOUR)
    # Near days have more entries than far ones. With this, the clash is as often on the later of two days.
    booked = context["events"].select("user", "seq", booked_at="ts")
    taken = taken.join(booked, on=["user", "seq"]).filter(is_earlier | (pl.col("booked_at") < _now - timedelta(days=1)))
    taken = pick(taken.filter(can_be_said, pl.col("local").dt.minute() % 30 == 0), "slot", "seq")
    moved = pl.col("local") + pl.duration(days=pl.when(is_earlier).then(-1).otherwise(1))
    # Saturdays are busier than Sundays, so the day of a weekend's slot would tell its side.
    free = (
        taken.filter(~_is_weekend(moved), ~_is_weekend(pl.col("local"))).with_columns(local=moved).filter(can_be_said)
    )
    free = free.with_columns(slot=(pl.col("local") - pl.col("offset")).dt.replace_time_zone("UTC"))
    # An hour's margin on both sides also covers a change of the clocks between the two days.
    near = (pl.col("starts_at") < pl.col("slot") + 2 * APPOINTMENT) & (pl.col("ends_at") > pl.col("slot") - APPOINTMENT)
    busy = free.select("case", "slot").join(entries, on="case").filter(near)
    cases = pair(taken.with_columns(seqs=cite("seq")), free.join(busy, on="case", how="anti"))
    return cases.with_columns(_in_words(pl.col("local")), domain=pl.format("in_{}_days", ahead))


def _in_words(local: pl.Expr) -> list[pl.Expr]:
    """The weekday as `when`, the date as `topic`, and the time as `matter` in figures and as `quote` in words."""
    hour = local.dt.hour()
    named = pl.lit(pl.Series(HOURS)).gather(hour % 12)
    part = (
        pl.when(hour < 12)
        .then(pl.lit("morning"))
        .when(hour < 18)
        .then(pl.lit("afternoon"))
        .otherwise(pl.lit("evening"))
    )
    spoken = pl.when(local.dt.minute() == 0).then(named).otherwise("half past " + named)
    return [
        local.dt.strftime("%A").alias("when"),
        local.dt.strftime("%-d %B").alias("topic"),
        local.dt.strftime("%-I.%M%P").str.replace(".00", "", literal=True).alias("matter"),
        pl.when(hour == 12).then(spoken).otherwise(pl.format("{} in the {}", spoken, part)).alias("quote"),
    ]


def _is_weekend(day: pl.Expr) -> pl.Expr:
    return day.dt.weekday() >= SATURDAY


@task_type(32, Family.PROACTIVE, Shape.CHOOSE, "a story with an entry in the next days, and one whose entries are over")
def nothing_needed(context: TaskContext) -> pl.DataFrame:
    """Whether to remind the user of a matter. One is coming up, and the other is past or was called off."""
    in_stories = context.shared(story_steps).filter(platform=CALENDAR).select(*STORY, entry_id="thread_id").unique()
    entries = context.shared(entries_as_of).join(in_stories, on=["user", "entry_id"])
    is_off = pl.col("op") == CalendarOp.REMOVED
    by_story = entries.group_by("case", *STORY).agg(
        seqs=pl.col("seq").sort(),
        is_near=(~is_off & pl.col("starts_at").is_between(_now, _now + SOON)).any(),
        is_over=(is_off | (pl.col("ends_at") < _now)).all(),
    )
    stories = (
        context.shared(told_stories).drop_nulls("hint").join(by_story, on=["case", *STORY]).with_columns(quote="hint")
    )
    return pair(pick(stories.filter("is_near"), "due", "story"), pick(stories.filter("is_over"), "over", "story"))
