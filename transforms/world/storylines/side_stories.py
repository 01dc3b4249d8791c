"""Short stories on one platform: confidences to the companion, and errands that take a few chats with the chatbot."""

import polars as pl

from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.casting import cast
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.memory_habits import MemoryHabits
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import CHATBOT, COMPANION
from personaworlds.transforms.world.storylines.course import Course
from personaworlds.transforms.world.storylines.steps import is_before, story_steps

# From small quirks to what hardly anyone hears.
N_STAGES = 4
# Enough confidences for a user of 1,000 rows to reach the last stage.
CHATS_A_CONFIDENCE, CHATS_AN_ERRAND = 13, 8
# At most one of each in so many days.
DAYS_A_CONFIDENCE, DAYS_AN_ERRAND = 4, 2
# The share of errands in an area that needs memory. Any other ends with its first chat.
REMEMBERED_RATE = 0.75


def side_story_steps(
    context: WorldContext, course: Course, habits: MemoryHabits, settings: ChatsSettings
) -> pl.DataFrame:
    """Rows like those of `story_steps`. A hard time cuts a story short, as a trip does an errand."""
    chats = pl.col("event_budget") * settings.share
    confidences = _times(context, chats / CHATS_A_CONFIDENCE, DAYS_A_CONFIDENCE, "confidence")
    if context.past:  # Confidences go on deepening from where they were.
        earlier = context.count_by_user(context.past.all_stories().filter(source=Source.CONFIDENCE))
        confidences = confidences.with_columns(pl.col("nth", "n") + pl.Series(earlier).gather(confidences["user"]))
    stage = 1 + pl.min_horizontal("nth", pl.col("nth") * N_STAGES // pl.col("n"))
    errands = _times(context, chats / CHATS_AN_ERRAND, DAYS_AN_ERRAND, "errand")
    area = habits.some_area(errands.with_columns(remembered=bernoulli(REMEMBERED_RATE, "remembered", "ref")))
    occasions = [
        confidences.with_columns(place=pl.lit(COMPANION), occasion=pl.format(f"{Source.CONFIDENCE} {{}}", stage)),
        errands.with_columns(place=pl.lit(CHATBOT), occasion=f"{Source.ERRAND} " + area),
    ]
    chosen = cast(context, course.with_situation(pl.concat(occasions)), course.matters)
    may_recur = library.load().plots["again"].gather(chosen["plot"])
    chosen = context.with_profile(chosen.filter((pl.col("round") == 0) | may_recur), "utc_offset")
    day_zero = clock.local_day(pl.col("ts")) + 1
    stories = chosen.select("user", "nth", "plot", "claim_id", "topic_id", day_zero=day_zero, cast_ref="ref")
    if context.past:
        stories = pl.concat([context.past.resumed_stories(side=True), stories], how="diagonal_relaxed")

    steps = story_steps(context, stories, habits)
    then = context.with_profile(course.with_situation(steps), "start_ts")
    is_odd = pl.col("is_low") | (pl.col("source") == Source.ERRAND) & pl.col("away")
    is_odd |= (pl.col("facts") & pl.col("ruled_out")) > 0
    is_odd &= ~is_before("start_ts")
    cuts = then.select(
        is_cut=is_odd.cum_sum().over("cast_ref") > 0, is_open=pl.col("is_open") & ~is_odd.any().over("cast_ref")
    )
    return steps.with_columns(cuts["is_open"]).filter(~cuts["is_cut"])


def _times(context: WorldContext, expected: pl.Expr, days_apart: int, purpose: str) -> pl.DataFrame:
    n = (expected + keyed_random.uniform_expr(f"how many: {purpose}", "span_seed")).cast(pl.Int64)
    return context.sample_times(pl.min_horizontal(n, pl.col("days") // days_apart), purpose)
