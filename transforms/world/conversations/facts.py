"""The facts that a request gives and relies on.

Each chat gives the `own` fact of its errand (a request template of the grammar) and the `side` fact that leads up to
it, often a `passing` one, and sometimes a correction. A project's later chats rely on the facts of the chat before,
where a one-off relies on its own.
"""

import polars as pl

from personaworlds.schemas.tables.conversations import Aside
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import SESSION_GAP
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.world.conversations.grammar_tables import shuffled_rows, some_value

PASSING_RATE = 0.6
# How often the passing fact is the item that prompted the chat, where there is one, or else the city.
PROMPT_RATE = 0.7
CITY_RATE_AWAY, CITY_RATE_HOME = 0.8, 0.06

# A project's facts stay valid for this long after its last chat.
PROJECT_GRACE = pl.duration(days=2)

_FIELDS = ("row", "key", "value", "say", "id")


def with_facts(context: WorldContext, chats: pl.DataFrame) -> pl.DataFrame:
    """Adds the `row`, `key`, `value`, `say` and `id` of `own_`, `side_`, `passing_`, `used_` and `target_` facts.

    The assistant works the `used` fact into an answer. An aside corrects or repeats the `target`, and
    `new_value` is its correction. Chats are in order of goal and step.
    """
    known = grammar_tables.load()
    chats = context.with_contact(context.with_location(chats), "helper").with_columns(
        subject_key=pl.Series(keyed_random.hash_text(chats["subject"])),
        nth=pl.int_range(pl.len()).over("user"),
        has_passing=bernoulli(PASSING_RATE, "says something in passing", "ref"),
        pool=_passing_pool(),
    )
    errand_key = keyed_random.bits_expr("errands", "user_seed", "subject_key")
    errands = shuffled_rows(known.errands, "subject", chats, errand_key, pl.int_range(pl.len()).over("user", "subject"))
    side = errands.select("row", key="side_key", values="side_values", say="side_say")
    nth_in_pool = pl.col("has_passing").cum_sum().over("user", "pool")
    passing_key = keyed_random.bits_expr("passing facts", "user_seed")
    passing = shuffled_rows(known.facts, "pool", chats, passing_key, nth_in_pool)
    chats = chats.with_columns(
        errands["kind"],
        *_fact("own", errands, chats, "ref"),
        # A side fact describes the user, who says the same whenever it comes up again.
        *_fact("side", side, chats, "user_seed", "row"),
        *_fact("passing", passing, chats, "ref"),
        *errands.with_columns(chats["ref"]).select(other_value=some_value("own value", "ref", skip=1)),
    )
    return _with_used_facts(chats)


def _passing_pool() -> pl.Expr:
    prompted = pl.col("topic").is_not_null() & (pl.col("step") == 0)
    city_rate = pl.when("away").then(CITY_RATE_AWAY).otherwise(CITY_RATE_HOME)
    city = pl.when("away").then(pl.lit("away")).otherwise(pl.lit("in_town"))
    other = pl.when(bernoulli(city_rate, "names the city", "ref")).then(city).otherwise(pl.lit("passing"))
    return pl.when(prompted & bernoulli(PROMPT_RATE, "names the item", "ref")).then(pl.lit("prompt")).otherwise(other)


def _fact(role: str, rows: pl.DataFrame, chats: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """One fact for each chat. A value such as `{city}` stands for that column of the chat."""
    value = pl.col("value")
    columns = (pl.when(value == f"{{{name}}}").then(chats[name]) for name in ("city", "contact", "item_phrase"))
    return (
        rows.with_columns(chats.select("ref", "user_seed"))
        .with_columns(value=some_value(f"{role} value", *keys))
        .select("row", "key", "say", value=pl.coalesce(*columns, value), id=fact_ids(role, chats))
        .rename(lambda name: f"{role}_{name}")
    )


def fact_ids(role: str, chats: pl.DataFrame) -> pl.Series:
    return keyed_random.opaque_ids(f"{role} fact", chats["user_seed"].to_numpy(), chats["ref"].to_numpy())


def _with_used_facts(chats: pl.DataFrame) -> pl.DataFrame:
    follows = pl.col("step") > 0
    # After a correction the aside stays within its own chat, so that no replaced value comes back.
    looks_back = follows & pl.col("aside").shift().ne_missing(Aside.CORRECTION)

    def relied_on(earlier: pl.Expr, name: str) -> pl.Expr:
        return pl.when(earlier).then(pl.col(name).shift()).otherwise(name)

    recalled_fact_ids = pl.concat_list(
        pl.when(follows).then("used_id"), pl.when(looks_back & (pl.col("aside") == Aside.RECAP)).then("target_id")
    )
    return chats.with_columns(
        *(relied_on(follows, f"side_{name}").alias(f"used_{name}") for name in _FIELDS),
        *(relied_on(looks_back, f"own_{name}").alias(f"target_{name}") for name in _FIELDS),
        new_value=relied_on(looks_back, "other_value"),
        callback_ref=pl.when(follows).then(pl.col("ref").shift()),
    ).with_columns(recalled_fact_ids=recalled_fact_ids.list.drop_nulls())


def facts_table(chats: pl.DataFrame) -> pl.DataFrame:
    """The `facts` table of these requests."""
    session_ends = pl.col("ts") + SESSION_GAP
    chats = chats.with_columns(ends=pl.when("project").then(pl.col("last_ts") + PROJECT_GRACE).otherwise(session_ends))
    corrections = chats.filter(pl.col("aside") == Aside.CORRECTION)
    new = corrections.with_columns(new_id=fact_ids("new", corrections), new_key="target_key", new_say="target_say")
    new = _rows(new, "new").with_columns(replaced_fact_id=corrections["target_id"])
    passing = chats.filter("has_passing").with_columns(ends=session_ends, matter=pl.lit(None, pl.String))
    given = pl.concat([_rows(chats, "own"), _rows(chats, "side"), _rows(passing, "passing"), new], how="diagonal")
    replaced = corrections.select(fact_id="target_id", corrected="ts")
    facts = given.join(replaced, on="fact_id", how="left", maintain_order="left")
    facts = facts.with_columns(valid_to=pl.coalesce("corrected", "valid_to")).drop("corrected")
    return facts.with_columns(worth_keeping=pl.col("valid_to") > pl.col("valid_from") + SESSION_GAP)


def _rows(chats: pl.DataFrame, role: str) -> pl.DataFrame:
    text = sentence(pl.col(f"{role}_say"), pl.col(f"{role}_value"), (pl.col("matter") + ": ").fill_null(""))
    fact = {"fact_id": f"{role}_id", "key": f"{role}_key", "value": f"{role}_value"}
    return chats.select("user", "ref", **fact, text=text, valid_from="ts", valid_to="ends")


def sentence(say: pl.Expr, value: pl.Expr, heading: pl.Expr | str = "") -> pl.Expr:
    """A fact's clause with its value, as a sentence."""
    halves = say.str.split_exact("{value}", 1)
    text = heading + halves.struct[0] + value + halves.struct[1] + "."
    return text.str.head(1).str.to_uppercase() + text.str.slice(1)
