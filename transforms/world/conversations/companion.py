"""Chats with the companion: one character per user, to whom the user discloses more over time, and who recalls it."""

import polars as pl

from personaworlds.schemas.platforms import COMPANION
from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import SESSION_GAP
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import facts, grammar_tables, item_phrases
from personaworlds.transforms.world.conversations.script import BY_USER, ChatScript, expand_lines, line
from personaworlds.transforms.world.generated_events import expressed_claims

# The stages of intimacy: small talk, everyday life, worries, and what is told to hardly anyone.
N_STAGES = 4
FIRST_SERIOUS_STAGE = 3

# The share of chats with a confidence; the rest have a trifle. Counting remarks on observed items, a companion
# chat is then `worth_keeping` as often as a request to the chatbot.
CONFIDENCE_RATE = 0.43
# The share of confidences that take one exchange, set so that a chat's length does not predict `worth_keeping`.
BRIEF_RATE = 0.3

CALLBACK_RATE = 0.9
# Among light chats with no call-back; one with a call-back already has its eight turns.
SMALL_TALK_RATE = 0.8


def choose_companions(context: WorldContext) -> pl.DataFrame:
    """The `companions` table. No companion shares its user's name."""
    personas, user_seed = grammar_tables.load().companions, context.people["user_seed"]
    name, other_name = (grammar_tables.some_value("companion's name", "user_seed", skip=skip) for skip in (0, 1))
    return (
        personas[keyed_random.below(len(personas), "companion", user_seed)]
        .with_columns(context.people.select("user", "user_seed", "first_name"))
        .select("user", "character", name=pl.when(name == pl.col("first_name")).then(other_name).otherwise(name))
    )


def with_companion(chats: pl.DataFrame, companions: pl.DataFrame) -> pl.DataFrame:
    return chats.with_columns(companions.select("character", companion="name")[chats["user"]])


def script_companion_chats(context: WorldContext, companions: pl.DataFrame, wanted: pl.DataFrame) -> ChatScript:
    """`n` chats for each user, each with a trifle, or a confidence (a lasting fact) that a later one may recall."""
    chats = _with_stage(context.sample_times(wanted, "confidence"))
    chats = with_companion(_with_callback(_with_disclosure(chats)), companions)
    chats = context.with_profile(context.with_interest(chats, "small talk"), "first_name")
    is_light = ~pl.col("serious")
    has_room = pl.col("callback_ref").is_null() & ~pl.col("brief")
    chats = chats.with_columns(
        topic=item_phrases.topic_labels(context, chats["topic_id"]),
        small_talk=is_light & has_room & bernoulli(SMALL_TALK_RATE, "small talk", "ref"),
        # Even a playful character turns plain when the talk is serious.
        character=pl.when(is_light).then("character"),
        platform=pl.lit(COMPANION),
    )
    chats = chats.with_columns(recalled_fact_ids=pl.concat_list("earlier_fact_id").list.drop_nulls())
    planned = chats.select("user", "ref", "ts", "platform", "stage", "callback_ref", "recalled_fact_ids", subject="key")
    return ChatScript(
        chats=planned.with_columns(generated=True, kind=pl.lit(ChatKind.CONFIDING)),
        lines=_lines(chats),
        facts=chats.select(
            *("user", "ref", "fact_id", "key", "value"),
            text=facts.sentence(pl.col("say"), pl.col("value")),
            valid_from="ts",
            valid_to=pl.when(~pl.col("confides")).then(pl.col("ts") + SESSION_GAP),
            worth_keeping="confides",
        ),
        citations=expressed_claims(chats.filter("small_talk")),
    )


def _with_stage(chats: pl.DataFrame) -> pl.DataFrame:
    """Adds `confides` (drawn for any of a user's chats), `brief`, and `stage`, which rises by one at most."""
    n_confidences = (pl.col("n") * CONFIDENCE_RATE).ceil().cast(pl.Int64)
    chats = chats.with_columns(draw=keyed_random.uniform_expr("confides", "ref"))
    chats = chats.with_columns(confides=pl.col("draw").rank("ordinal").over("user") <= n_confidences)
    latest = (pl.col("confides").cum_sum().over("user").cast(pl.Int64) - 1).clip(0)
    return chats.with_columns(
        stage=pl.min_horizontal(latest, latest * N_STAGES // n_confidences) + 1,
        brief=pl.col("confides") & (pl.col("nth") > 0) & bernoulli(BRIEF_RATE, "brief", "ref"),
    )


def _with_disclosure(chats: pl.DataFrame) -> pl.DataFrame:
    """Adds what the user tells. Each stage has its own pool of confidences; trifles are pool 0, for all stages."""
    known = grammar_tables.load()
    disclosure = pl.concat([known.confidences.rename({"stage": "pool"}), known.trifles], how="diagonal").fill_null(0)
    chats = chats.with_columns(pool=pl.col("stage") * pl.col("confides"))
    key, index = keyed_random.bits_expr("confidences", "user_seed", "pool"), pl.int_range(pl.len()).over("user", "pool")
    return chats.with_columns(grammar_tables.shuffled_rows(disclosure, "pool", chats, key, index)).with_columns(
        value=grammar_tables.some_value("confided", "user_seed", "row"),
        fact_id=facts.fact_ids("confided", chats),
        serious=pl.col("stage") >= FIRST_SERIOUS_STAGE,
    )


def _with_callback(chats: pl.DataFrame) -> pl.DataFrame:
    """Adds the confidence that a chat recalls: from one chat back if odd, three if even, so none is recalled twice."""
    back = pl.when(pl.col("nth") % 2 == 1).then(1).otherwise(3)
    was_confidence = pl.when(back == 1).then(pl.col("confides").shift(1)).otherwise(pl.col("confides").shift(3))
    calls_back = (back <= pl.col("nth")) & was_confidence & ~pl.col("brief")
    calls_back &= bernoulli(CALLBACK_RATE, "calls back", "ref")
    earlier = chats.select(pl.when(calls_back).then(pl.int_range(pl.len()) - back)).to_series()
    recalled = chats.select(pl.col("ref", "row", "value", "fact_id", "serious").gather(earlier).name.prefix("earlier_"))
    chats = chats.with_columns(recalled.rename({"earlier_ref": "callback_ref"}))
    return chats.with_columns(serious=pl.col("serious") | pl.col("earlier_serious").fill_null(False))


def _lines(chats: pl.DataFrame) -> pl.DataFrame:
    calls_back, small_talk, first = pl.col("callback_ref").is_not_null(), pl.col("small_talk"), pl.col("nth") == 0
    confides, brief = pl.col("confides"), pl.col("brief")
    disclosure = pl.when(confides).then(pl.lit("confidence")).otherwise(pl.lit("trifle"))
    told: dict[str, str | pl.Expr]
    told = {"confidence": pl.when(confides).then("row"), "trifle": pl.when(~confides).then("row"), "value": "value"}
    earlier = {"confidence": "earlier_row", "value": "earlier_value"}
    chat = pl.when(pl.col("topic").is_null()).then(pl.lit("day")).otherwise(pl.lit("enthusiasm"))
    return expand_lines(
        chats,
        line(0, pl.when(first).then(pl.lit("meeting.user")).otherwise(pl.lit("hello.user")), first | calls_back),
        line(1, "meeting.companion", first, name="first_name"),
        line(1, "hello.companion", calls_back, name="first_name"),
        line(1, "confidence.callback", calls_back, **earlier),
        line(2, "confidence.update", calls_back, **earlier),
        line(3, "heard", calls_back),
        line(4, "hello.short", ~first & ~calls_back),
        line(4, pl.when(confides).then(pl.format("confide.{}", "stage")).otherwise(pl.lit("mention")), **told),
        line(5, pl.when("serious").then(pl.lit("taken_in.serious")).otherwise(pl.lit("taken_in.light")), brief),
        line(5, disclosure + ".response", ~brief, **told),
        line(6, disclosure + ".more", ~brief, **told),
        line(7, disclosure + ".close", ~brief, **told),
        line(8, chat + ".say", small_talk, **BY_USER),
        line(9, chat + ".reply", small_talk, **BY_USER),
    )
