"""The facts that chats give, correct and rely on. All follow from where a script's slots stand."""

from functools import cache

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import SESSION_GAP
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import ASSISTANT, USER
from personaworlds.transforms.world.scripts.wording import slot_values

# A fact is a slot of one plot as the chatbot, or the companion, knows it.
_FACT = ["plot", "place", "slot"]


def facts_of(chats: pl.DataFrame, asked: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `facts` table, and by chat its `recalled_fact_ids` and `callback_ref`. `asked` is from `question_slots`."""
    chats = chats.select("user", "ref", "ts", "cast_ref", "step", "source")
    gives, recalls = _fact_slots()
    given = chats.join(gives, on="step")
    given = given.with_columns(value=slot_values(given["value_row"], given["cast_ref"]), fact_id=fact_ids(given))
    recalled = chats.join(recalls, on="step").join(
        given.select("user", "cast_ref", "fact", "fact_id", given_ref="ref", given_at="ts"),
        on=["user", "cast_ref", "fact"],
    )
    corrections = given.drop_nulls("replaces").select("user", "cast_ref", corrected="ts", fact="replaces", by="fact_id")
    facts = given.join(recalled.group_by("fact_id").agg(needed=pl.col("ts").max()), on="fact_id", how="left")
    facts = facts.join(corrections, on=["user", "cast_ref", "fact"], how="left")
    facts = facts.join(
        facts.drop_nulls("by").select(fact_id="by", replaced_fact_id="fact_id"), on="fact_id", how="left"
    )

    in_question, key = pl.col("fact_id").is_in(fact_ids(asked).implode()), pl.col("key")
    is_needed = pl.col("needed").is_not_null() | in_question
    lasts = in_question | is_needed & pl.col("source").eq_missing(Source.CONFIDENCE)
    table = facts.select(
        *("user", "ref", "fact_id", "key", "value", "replaced_fact_id"),
        text=key.str.head(1).str.to_uppercase() + key.str.slice(1) + ": " + pl.col("value") + ".",
        valid_from="ts",
        valid_to=pl.coalesce("corrected", pl.when(~lasts).then(pl.coalesce("needed", "ts") + SESSION_GAP)),
        worth_keeping=is_needed,
    )
    callbacks = recalled.sort("given_at", "fact_id").group_by("user", "ref")
    return table, callbacks.agg(recalled_fact_ids="fact_id", callback_ref=pl.col("given_ref").last())


def fact_ids(slots: pl.DataFrame) -> pl.Series:
    """The id of the fact, if it is one, that the event `ref` gives with the slot of `value_row`."""
    return keyed_random.opaque_ids("fact", slots["ref"].to_numpy(), slots["value_row"].to_numpy())


@cache
def facts_of_returns() -> pl.DataFrame:
    """By a story's `kind` and `is_test`, the `key` of each new fact that a return to the chatbot gives."""
    known, gives = library.load(), _fact_slots()[0].filter(pl.col("replaces").is_null())
    steps = known.steps.select("plot", "is_return")[gives["step"]]
    stories = known.plots.select("kind", "is_test")[steps["plot"]]
    return stories.with_columns(gives["key"]).filter(steps["is_return"]).unique(maintain_order=True)


@cache
def _fact_slots() -> tuple[pl.DataFrame, pl.DataFrame]:
    """By `step`: each `fact` that the user gives first in it, and each that the assistant says before the user does."""
    known = library.load()
    declared = known.values.with_row_index("value_row").drop_nulls("key").drop("values", "salt")
    mentions = known.mentions.filter(pl.col("place").is_in(CHAT_PLATFORMS))
    mentions = mentions.with_columns(known.plots["script"].gather(mentions["plot"]))
    mentions = mentions.join(declared, on=["script", "slot"], maintain_order="left")
    gives = mentions.filter(speaker=USER).unique(_FACT, keep="first", maintain_order=True).with_row_index("fact")
    replaced = gives.select("plot", "place", corrects="slot", replaces="fact")
    gives = gives.join(replaced, on=["plot", "place", "corrects"], how="left", maintain_order="left")
    openers = mentions.unique(["step", "slot"], keep="first", maintain_order=True).filter(speaker=ASSISTANT)
    recalls = openers.join(gives.select(*_FACT, "fact", given_in="step"), on=_FACT)
    recalls = recalls.filter(pl.col("given_in") < pl.col("step"))
    return gives.select("step", "fact", "value_row", "key", "replaces"), recalls.select("step", "fact")
