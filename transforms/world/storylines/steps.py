"""Puts the steps of each story on the clock, and casts the user's friends in it."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import expand_ranges
from personaworlds.transforms.frames import group_ranges, take_rows
from personaworlds.transforms.random_choice import below_expr
from personaworlds.transforms.world.context import clock, gazetteer
from personaworlds.transforms.world.context.clock import HOUR, MINUTE
from personaworlds.transforms.world.context.memory_habits import MemoryHabits
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import CHATBOT

# A step comes up to this long after its written time, and is over within as long again and a half.
JITTER = 10 * MINUTE
BACK_HOME_AT = 14 * HOUR
# Stories are cast from this share of a user's contacts, the closest.
CAST_SHARE, MIN_CAST = 2 / 3, 3


def story_steps(context: WorldContext, stories: pl.DataFrame, habits: MemoryHabits) -> pl.DataFrame:
    """The steps that happen within each life, in order: the story's columns and the library's, with `step`, `ref`,
    `ts`, `cause_ref`, the contacts `friend` and `friend2`, and for a calendar entry `starts_at` and `ends_at`.

    A story `is_open` if it has steps after the life's end.
    """
    known = library.load()
    plots = known.plots.select("source", "kind", "area", "ruled_out", "first_step", "end_step")[stories["plot"]]
    owner, step = expand_ranges(plots["first_step"].to_numpy(), plots["end_step"].to_numpy())
    stories = _with_cast(context, stories.with_columns(plots.drop("first_step", "end_step")))
    steps = stories[owner].with_columns(known.steps.drop("plot")[step], step=step)
    steps = _with_times(context, steps.with_columns(ref=step_ref("number"), cause_ref=step_ref("cause")))

    first_asked = steps.filter(~pl.col("is_return"), place=CHATBOT)
    relying = first_asked.filter(habits.needs_memory(first_asked))["cast_ref"]
    steps = steps.filter(~pl.col("is_return") | pl.col("cast_ref").is_in(relying.implode()))
    is_told = is_before("to_ts")
    steps = context.with_profile(steps, "to_ts").with_columns(is_open=~is_told.all().over("cast_ref"))
    return steps.filter(is_told).drop("to_ts")


def is_before(end: str) -> pl.Expr:
    """Whether a step is sure to be over by this time."""
    return pl.col("ts") < pl.col(end) - clock.seconds(2 * JITTER)


def step_ref(number: str) -> pl.Expr:
    """The `ref` of the step that a column numbers, within the row's story."""
    ref = keyed_random.bits_expr("step", "cast_ref", pl.col(number).fill_null(0))
    return pl.when(pl.col(number).is_not_null()).then(ref)


def storyline_ids(rows: pl.DataFrame) -> pl.Series:
    return keyed_random.opaque_ids("storyline", rows["cast_ref"].to_numpy())


def storylines_table(steps: pl.DataFrame) -> pl.DataFrame:
    columns = ("user", "ref", "role", "cause_ref", "kind", "source", "claim_id")
    return steps.select(columns).with_columns(storyline_id=storyline_ids(steps))


def _with_cast(context: WorldContext, stories: pl.DataFrame) -> pl.DataFrame:
    """Friends take turns, so that stories which overlap have different ones."""
    first, end = group_ranges(context.contacts["user"], stories["user"])
    size = np.minimum(np.maximum(((end - first) * CAST_SHARE).astype(np.int64), MIN_CAST), end - first)
    # In a hard time, people turn to their closest friend.
    turn = stories.select(pl.when(source=Source.EPISODE).then(0).otherwise(pl.col("nth") + 1)).to_series().to_numpy()
    home = context.people["home"].gather(stories["user"]).to_numpy()
    nth_city = keyed_random.below(gazetteer.DESTINATIONS, "where", stories["cast_ref"].to_numpy())
    place = gazetteer.destinations()[home, nth_city]
    topics = take_rows(context.subjects.topics.select("topic", "category_number"), stories["topic_id"])
    return stories.with_columns(
        topics["topic"],
        library.CATEGORIES.gather(topics["category_number"]),
        friend=first + turn % size,
        friend2=first + (turn + size // 2 + size % 2 * (size > 2)) % size,
        destination_place=place,
        destination=gazetteer.cities()["city"].gather(place),
    )


def _with_times(context: WorldContext, steps: pl.DataFrame) -> pl.DataFrame:
    """Times are those of the clocks at home, which on a trip are within two hours of the local ones."""
    day, entry_day = (pl.col("day_zero") + pl.col(name) for name in ("day", "entry_day"))
    is_trip, starts = pl.col("nights") > 0, pl.col("entry_minute") * MINUTE
    local = {
        "ts": clock.instant(day, pl.col("minute") * MINUTE + below_expr(JITTER, "jitter", "ref")),
        "starts_at": clock.instant(entry_day, starts),
        "ends_at": pl.when(is_trip)
        .then(clock.instant(entry_day + pl.col("nights"), pl.lit(BACK_HOME_AT)))
        .otherwise(clock.instant(entry_day, starts + pl.col("minutes") * MINUTE)),
    }
    timezone = gazetteer.cities()["timezone"].gather(context.people["home"].gather(steps["user"]))
    return steps.with_columns(clock.from_local(steps.select(**local), timezone))
