"""Direct messages: short exchanges with contacts, some left unanswered. Each message is an event."""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.world import words
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.volume import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.lines import expressing, in_contact_voice, in_own_voice, with_subject, word
from personaworlds.transforms.world.platforms.actions import FEEDS
from personaworlds.transforms.world.platforms.routing import usual_feed

ON_A_TASTE = 0.4
WITH_A_LAST_WORD = 0.5
# By closeness: people leave distant friends waiting. Their own questions are always answered.
UNANSWERED = {"close": 0.2, "acquaintance": 0.33, "distant": 0.5}
PARTS = ("opening", "reply", "last_word")


def direct_messages(backdrop: WorldContext) -> GeneratedEvents:
    threads = _threads(backdrop)
    messages = pl.concat(
        threads.filter(pl.col("length") > turn).with_columns(
            ts=f"ts_{turn}",
            ref=_ref(turn),
            rule=pl.col("script") + f".{part}",
            by_user=pl.col("opened_by") == ("contact" if turn == 1 else "user"),
            claim_id=pl.when(turn < 2).then("claim_id"),
        )
        for turn, part in enumerate(PARTS)
    )
    sent = in_own_voice(backdrop, messages.filter("by_user")).with_columns(action=pl.lit("send_message"))
    received = in_contact_voice(messages.filter(~pl.col("by_user"))).with_columns(action=pl.lit("receive_message"))
    messages = pl.concat([sent, received], how="diagonal")
    key = threads.select(
        *("user", "thread_id", "contact_id", "opened_by", "needs_reply", "topic_id"),
        first_ref=_ref(0),
        reply_ref=pl.when(pl.col("length") > 1).then(_ref(1)),
    )
    return GeneratedEvents(
        events=messages.drop("item_id"),
        messages=messages.with_columns(text=word(messages), turn=0),
        citations=expressing(sent),
        tables={"dm_threads": key},
    )


def _ref(turn: int) -> pl.Expr:
    return keyed_random.bits_expr(f"message {turn}", "ref")


def _threads(backdrop: WorldContext) -> pl.DataFrame:
    """A row per exchange, with its `script`, its `length`, and the times `ts_0` to `ts_2`."""
    threads = backdrop.about(backdrop.moments(quota("threads"), "thread"), "utc_offset", "to_ts", "first_name")
    threads = (
        backdrop.with_contact(threads, "correspondent")
        .with_columns(ts_0="ts", ts_1=_after("ts", 4 * clock.HOUR))
        .with_columns(ts_2=_after("ts_1", clock.HOUR))
    )
    threads = with_subject(backdrop, _scripted(backdrop, threads))
    neglect = pl.col("closeness").replace_strict(UNANSWERED, return_dtype=pl.Float64)
    unanswered = (pl.col("opened_by") == "contact") & (keyed_random.uniform_expr("unanswered", "ref") < neglect)
    has_last_word = (keyed_random.uniform_expr("last word", "ref") < WITH_A_LAST_WORD) & (
        pl.col("ts_2") <= pl.col("to_ts")
    )
    user_seed, user = backdrop.people["user_seed"].to_numpy(), threads["user"].to_numpy()
    feed = usual_feed(user_seed, user, "contact's feed", keyed_random.hash_pseudonym(threads["contact_id"]))
    return threads.with_columns(
        length=pl.when(unanswered | (pl.col("ts_1") > pl.col("to_ts"))).then(1).otherwise(2 + has_last_word),
        thread_id=keyed_random.opaque_ids("thread", threads["ref"].to_numpy()),
        platform=pl.Series(FEEDS, dtype=pl.String)[feed],
        scene="user_seed",
        deal=pl.int_range(pl.len()).over("user", "script"),
    )


def _after(ts: str, longest_wait: int) -> pl.Expr:
    return clock.after_waking(pl.col(ts), clock.between(30, longest_wait, f"wait after {ts}"))


def _scripted(backdrop: WorldContext, threads: pl.DataFrame) -> pl.DataFrame:
    """Adds a script that suits the occasion. A trip or a taste must last until the exchange is over."""
    threads = backdrop.with_taste(backdrop.locate(threads), "message", polarity=None)
    away = pl.col("away") & (pl.col("city") == backdrop.locate(threads, "ts_2")["city"])
    lasts = (pl.col("ts_2") < pl.col("until")).fill_null(True)
    on_a_taste = ~away & lasts & (keyed_random.uniform_expr("message on a taste", "ref") < ON_A_TASTE)
    threads = threads.with_columns(pl.when(on_a_taste).then(pl.col("claim_id", "polarity", "topic_id", "item")))
    occasion = pl.when(away).then(pl.lit("away")).otherwise(pl.col("polarity").fill_null("everyday"))
    return words.deal(threads.with_columns(occasion=occasion), words.table("scripts"), "occasion")
