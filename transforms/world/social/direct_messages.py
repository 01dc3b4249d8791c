"""Direct messages: short exchanges with contacts, some left unanswered. Each message is an event."""

import polars as pl

from personaworlds.schemas.platforms import FEEDS
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents, expressed_claims
from personaworlds.transforms.world.platforms.routing import usual_feed
from personaworlds.transforms.world.post_wording import with_contact_voice, with_subject, with_user_voice, word_lines

INTEREST_RATE = 0.4
LAST_WORD_RATE = 0.5
# How often the user leaves a contact's message unanswered, by closeness. Contacts always answer the user.
UNANSWERED_RATES = {"close": 0.2, "acquaintance": 0.33, "distant": 0.5}
PARTS = ("opening", "reply", "last_word")


def direct_messages(context: WorldContext) -> GeneratedEvents:
    threads = _threads(context)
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
    sent = with_user_voice(context, messages.filter("by_user")).with_columns(action=pl.lit("send_message"))
    received = with_contact_voice(messages.filter(~pl.col("by_user"))).with_columns(action=pl.lit("receive_message"))
    messages = pl.concat([sent, received], how="diagonal")
    answer_key = threads.select(
        *("user", "thread_id", "contact_id", "opened_by", "needs_reply", "topic_id"),
        first_ref=_ref(0),
        reply_ref=pl.when(pl.col("length") > 1).then(_ref(1)),
    )
    return GeneratedEvents(
        events=messages.drop("item_id"),
        messages=messages.with_columns(text=word_lines(messages), turn=0),
        citations=expressed_claims(sent),
        tables={"dm_threads": answer_key},
    )


def _ref(turn: int) -> pl.Expr:
    return keyed_random.bits_expr(f"message {turn}", "ref")


def _threads(context: WorldContext) -> pl.DataFrame:
    """A row per exchange, with its `script`, its `length`, and the times `ts_0` to `ts_2`."""
    threads = context.with_contact(context.sample_times(quota("threads"), "thread"), "correspondent")
    threads = context.with_profile(threads, "utc_offset", "to_ts", "first_name")
    threads = threads.with_columns(ts_0="ts", ts_1=_after("ts", 4 * clock.HOUR))
    threads = threads.with_columns(ts_2=_after("ts_1", clock.HOUR))
    threads = with_subject(context, _with_script(context, threads))
    unanswered_rate = pl.col("closeness").replace_strict(UNANSWERED_RATES, return_dtype=pl.Float64)
    unanswered = (pl.col("opened_by") == "contact") & bernoulli(unanswered_rate, "unanswered", "ref")
    has_last_word = bernoulli(LAST_WORD_RATE, "last word", "ref") & (pl.col("ts_2") <= pl.col("to_ts"))
    user_seed, user = context.people["user_seed"].to_numpy(), threads["user"].to_numpy()
    feed = usual_feed(user_seed, user, "contact's feed", keyed_random.hash_pseudonym(threads["contact_id"]))
    return threads.with_columns(
        length=pl.when(unanswered | (pl.col("ts_1") > pl.col("to_ts"))).then(1).otherwise(2 + has_last_word),
        thread_id=keyed_random.opaque_ids("thread", threads["ref"].to_numpy()),
        platform=pl.Series(FEEDS, dtype=pl.String)[feed],
        shuffle_key="user_seed",
        shuffle_index=pl.int_range(pl.len()).over("user", "script"),
    )


def _after(ts: str, longest_wait: int) -> pl.Expr:
    return clock.after_waking(pl.col(ts), clock.log_uniform(30, longest_wait, f"wait after {ts}"))


def _with_script(context: WorldContext, threads: pl.DataFrame) -> pl.DataFrame:
    """Adds a script that suits the occasion. A trip or an interest must last until the exchange is over."""
    threads = context.with_interest(context.with_location(threads), "message", polarity=None)
    away = pl.col("away") & (pl.col("city") == context.with_location(threads, "ts_2")["city"])
    lasts = (pl.col("ts_2") < pl.col("until")).fill_null(True)
    on_interest = ~away & lasts & bernoulli(INTEREST_RATE, "message on a taste", "ref")
    threads = threads.with_columns(pl.when(on_interest).then(pl.col("claim_id", "polarity", "topic_id", "item")))
    occasion = pl.when(away).then(pl.lit("away")).otherwise(pl.col("polarity").fill_null("everyday"))
    return word_lists.with_choice(threads.with_columns(occasion=occasion), word_lists.table("scripts"), "occasion")
