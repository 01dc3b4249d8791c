"""The script of a request to the chatbot. Projects and one-offs use the same lines."""

import polars as pl

from personaworlds.schemas.tables.conversations import Aside, ChatKind
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import facts, grammar_tables, item_phrases
from personaworlds.transforms.world.conversations.script import BY_USER, ChatScript, expand_lines, line
from personaworlds.transforms.world.generated_events import expressed_claims

# Most people go straight to the point with a chatbot.
GREETING_RATE = 0.4
# The column that holds the `value` of each aside that has one.
ASIDE_VALUES = {Aside.CORRECTION: "new_value", Aside.PLACE: "city", Aside.RECAP: "target_value"}


def script_requests(context: WorldContext, requests: pl.DataFrame) -> ChatScript:
    chats = requests.join(grammar_tables.load().subjects, on="subject", maintain_order="left")
    chats = chats.with_columns(
        matter=pl.when(pl.col("source") == "item").then("item_phrase").otherwise("matter"),
        when=_horizon_phrase(chats),
        aside_topic=item_phrases.topic_labels(context, chats["aside_topic_id"]),
        project_id=pl.when("project").then(keyed_random.opaque_ids("project", chats["goal_ref"].to_numpy())),
    )
    chats = facts.with_facts(context, chats)
    return ChatScript(
        chats=chats.select(
            *("user", "ref", "ts", "platform", "generated", "kind", "area", "subject"),
            *("project_id", "aside", "callback_ref", "recalled_fact_ids"),
        ),
        lines=_lines(chats),
        facts=facts.facts_table(chats),
        citations=_citations(chats),
    )


def _lines(chats: pl.DataFrame) -> pl.DataFrame:
    """The lines of each chat. The user gives every fact before the question, except the item that prompted the chat."""
    has_follow_up, has_passing = pl.col("exchanges") > 1, pl.col("has_passing")
    passing_first = has_passing & (pl.col("passing_key") != "prompt")
    greets = ~passing_first & bernoulli(GREETING_RATE, "greets", "ref")
    # A project's first two chats use the same fact, so one gives a tip and the other only acknowledges it.
    tips = bernoulli(1 / 2, "begins with a tip", "goal_ref") == (pl.col("step") % 2 == 0)
    intro = pl.when(pl.col("source") == "item").then("subject").otherwise("source")
    own = {"errand": "own_row", "value": "own_value"}
    passing = {"fact": "passing_row", "value": "passing_value"}
    return expand_lines(
        chats,
        line(0, "passing.first", passing_first, **passing),
        line(0, "greeting", greets),
        line(0, "intro." + intro),
        line(0, "side_fact", errand="side_row", value="side_value"),
        line(0, "request", **own),
        line(0, "passing.last", has_passing & ~passing_first, **passing),
        line(1, "errand.answer", **own),
        line(1, "fact_in_use", tips, errand="used_row", value="used_value"),
        line(1, "fact_in_mind", ~tips, about=_echo(), value="used_value"),
        line(2, "follow", has_follow_up, **own),
        line(3, "errand.reply", has_follow_up, **own),
        _aside(4, "ask"),
        _aside(5, "answer"),
        line(6, "thanks", pl.col("thanks")),
        line(7, "sign_off", pl.col("thanks")),
    )


def _echo() -> pl.Expr:
    """The clause of the `used` fact, as the assistant repeats it."""
    halves = pl.lit(grammar_tables.load().errands["side_echo"].str.split_exact("{value}", 1)).gather(pl.col("used_row"))
    return halves.struct[0] + grammar_tables.second_person(pl.col("used_value")) + halves.struct[1]


def _aside(turn: int, part: str) -> list[pl.Expr]:
    """An aside's line. A `taste` goes by its polarity, a `place` by being away or not, a `follow_up` by the request."""
    aside = pl.col("aside")
    place = pl.when("away").then(pl.lit("visit")).otherwise(pl.lit("hometown"))
    after_lesson = pl.when(kind=ChatKind.LEARNING).then(pl.lit("after_lesson")).otherwise(aside)
    follow_up = pl.when(source="item").then(pl.lit("after_item")).otherwise(after_lesson)
    names = {Aside.TASTE: pl.col("polarity"), Aside.PLACE: place, Aside.FOLLOW_UP: follow_up}
    name = pl.coalesce(*(pl.when(aside == kind).then(name) for kind, name in names.items()), aside)
    value = pl.coalesce(pl.when(aside == kind).then(column) for kind, column in ASIDE_VALUES.items())
    slots = {"errand": "target_row", "about": "target_key", "topic": "aside_topic", "topic_id": "aside_topic_id"}
    return line(turn, name + f".{part}", aside.is_not_null(), value=value, **slots, **BY_USER)


def _horizon_phrase(chats: pl.DataFrame) -> pl.Series:
    """How long the user says that a goal will take: the only wording in which a project differs from a one-off."""
    chats = chats.with_columns(horizon=pl.when("project").then(pl.lit("project")).otherwise(pl.lit("one-off")))
    key = keyed_random.bits_expr("horizon", "ref")
    return grammar_tables.shuffled_rows(grammar_tables.load().horizons, "horizon", chats, key, pl.lit(0))["when"]


def _citations(chats: pl.DataFrame) -> pl.DataFrame:
    is_forget = pl.col("aside") == Aside.FORGET
    relation = pl.when(is_forget).then(pl.lit(Relation.RETRACTS)).otherwise(pl.lit(Relation.EXPRESSES))
    of_asides = chats.select("user", "ref", claim_id="aside_claim_id", relation=relation)
    return pl.concat([expressed_claims(chats), of_asides.drop_nulls("claim_id")])
