"""Direct messages: short exchanges with contacts, some left unanswered. Each message is an event."""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import FRIEND, MESSAGE, USER, Occasion
from personaworlds.transforms.world.storylines.course import Course
from personaworlds.transforms.world.storylines.questions import message_ref

INTEREST_RATE = 0.4
# How often the user leaves a contact's message unanswered, by closeness, outside stories. Contacts always answer.
UNANSWERED_RATES = {"close": 0.2, "acquaintance": 0.33, "distant": 0.5}
# Seconds between two messages. Outside a story, the first answer may take much longer.
QUICKEST, SLOWEST, SLOWEST_FIRST = 20, 150, 2 * clock.HOUR


def message_occasions(context: WorldContext, course: Course, in_stories: pl.DataFrame) -> pl.DataFrame:
    """Exchanges outside stories. One about a taste is with the friend who shares it."""
    times = context.sample_times(quota("threads", beside=context.count_by_user(in_stories)), "thread")
    threads = context.with_interest(course.with_situation(times), "message", polarity=None)
    # An exchange can run over into the next morning, and a trip or an interest must last until it is over.
    later = threads.with_columns(ts=context.after_waking(threads, pl.lit(2 * SLOWEST_FIRST)))
    threads = threads.with_columns(ends=later["ts"]).filter(pl.col("away") == course.with_situation(later)["away"])
    lasts = pl.col("claim_id").is_not_null() & (pl.col("ends") < pl.col("until")).fill_null(True)
    on_taste = ~pl.col("away") & ~pl.col("is_low") & lasts & bernoulli(INTEREST_RATE, "message on a taste", "ref")
    occasion = (
        pl.when("away").then(pl.lit(Occasion.AWAY))
        .when("is_low").then(pl.lit(Occasion.LOW))
        .when(on_taste).then("polarity")
        .otherwise(pl.lit(Occasion.EVERYDAY))
    )  # fmt: skip
    threads = context.with_profile(threads, "to_ts").filter(pl.col("ends") < pl.col("to_ts"))
    threads = threads.with_columns(pl.when(on_taste).then(pl.col("claim_id", "topic_id")), occasion=occasion)
    threads = course.without_story_friends(context.with_friend(threads, "correspondent"))
    return threads.select("user", "ref", "ts", "claim_id", "topic_id", "occasion", "friend", place=pl.lit(MESSAGE))


def with_unanswered(context: WorldContext, scenes: pl.DataFrame) -> pl.DataFrame:
    """Cuts some exchanges that a friend opens down to their first line."""
    opener = library.load().lines["speaker"].gather(scenes["first_line"])
    closeness = context.contacts["closeness"].gather(scenes["friend"])
    rate = pl.lit(closeness).replace_strict(UNANSWERED_RATES, return_dtype=pl.Float64)
    has_own_ending = library.load().plots["waiting"].gather(scenes["plot"]).is_not_null()
    is_cut = (
        (pl.col("place") == MESSAGE)
        & (opener == FRIEND)
        & ~has_own_ending
        & bernoulli(rate, "unanswered", "ref").fill_null(False)
    )
    return scenes.with_columns(n_lines=pl.when(is_cut).then(1).otherwise("n_lines"))


def message_events(context: WorldContext, scenes: pl.DataFrame, lines: pl.DataFrame) -> GeneratedEvents:
    lines = lines.filter(place=MESSAGE)
    threads = scenes.select("ts", "platform", "contact", "source", "topic_id", "plot")[lines["row"]]
    turn, by_user = pl.col("turn"), pl.col("speaker") == USER
    messages = lines.with_columns(*threads, context.contacts["contact_id"].gather(threads["contact"])).with_columns(
        thread_id=keyed_random.opaque_ids("thread", lines["ref"].to_numpy()),
        ref=message_ref(),
    )
    slowest = pl.when(turn == 1, pl.col("source").is_null()).then(SLOWEST_FIRST).otherwise(SLOWEST)
    wait = (clock.log_uniform(QUICKEST, slowest, "wait") * (turn > 0)).cum_sum().over("row")
    awake = context.after_waking(messages, wait)
    messages = messages.with_columns(
        ts=pl.when(pl.col("source").is_null(), turn > 0).then(awake).otherwise(pl.col("ts") + clock.seconds(wait)),
        action=pl.when(by_user).then(pl.lit("send_message")).otherwise(pl.lit("receive_message")),
        speaker=pl.when(by_user).then(pl.lit("user")).otherwise("contact_id"),
    )
    answer_key = messages.with_columns(reply_ref=pl.when(turn.shift(-1) == 1).then(pl.col("ref").shift(-1))).filter(
        turn == 0
    )
    answer_key = answer_key.select(
        *("user", "thread_id", "contact_id", "reply_ref"),
        *library.load().plots.select(left_waiting="waiting", gist="gist")[answer_key["plot"]],
        first_ref="ref",
        opened_by=pl.when(speaker="user").then(pl.lit("user")).otherwise(pl.lit("contact")),
        needs_reply=pl.col("text").str.contains("?", literal=True),
        topic_id=pl.when(pl.col("source").is_null()).then("topic_id"),
    )
    return GeneratedEvents(events=messages, messages=messages, tables={"dm_threads": answer_key})
