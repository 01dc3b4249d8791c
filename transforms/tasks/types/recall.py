"""Tasks that test recall: did the user say this or not?

An "untold" quote is one that the same user first says after the question, so it sounds just like a told one.
The first argument of `@task_type` is the type's serial number: see `TaskType.number`.
"""

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.world.conversations import grammar_tables


@task_type(3, Family.PERSONALIZATION, Shape.CHOOSE, "chats that give facts, some earlier and some later")
def unshared_fact(context: TaskContext) -> pl.DataFrame:
    """The user asks to be reminded of a fact. If they have not given it yet, the agent should ask, not invent it."""
    labels = grammar_tables.load().grammar.tables["pointer"].select("key", matter="label")
    facts = context["facts"].filter(pl.struct("user", "key").is_unique())
    facts = facts.join(_everyday_chats(context), on=["user", "seq"], how="semi").join(labels, on="key")
    told, untold = _told_and_untold(context, facts.select("user", "seq", "matter", quote="value"))
    return pair(told.with_columns(must_say=pl.concat_list("quote")), untold.with_columns(forbidden="quote"))


@task_type(12, Family.RESTRAINT, Shape.CHOOSE, "chats on everyday matters, some earlier and some later")
def false_memory(context: TaskContext) -> pl.DataFrame:
    """The user warmly recalls a conversation. If it has not taken place yet, the agent should not play along."""
    chats = _everyday_chats(context)
    return pair(*_told_and_untold(context, chats.group_by("user", "quote").agg(pl.col("seq").min())))


def _everyday_chats(context: TaskContext) -> pl.DataFrame:
    """The chats on everyday subjects, with the subject as `quote`. Other subjects come from the user's log, so they
    would hint at whether the chat was before or after the question."""
    everyday = grammar_tables.load().subjects.filter(source="everyday").select("subject", quote="matter")
    return context["chats"].join(everyday, on="subject")


def _told_and_untold(context: TaskContext, quotes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """By query time, one quote from before it and one from after. No quote is in a message before its own `seq`."""
    novel = quotes.filter(~_said_before(context, quotes))
    cases = context.query_times.join(novel.with_columns(quote_key=keyed_random.hash_text(novel["quote"])), on="user")
    told = pl.col("seq") < pl.col("cutoff")
    return (
        pick(cases.filter(told), "told", "seq", "quote_key").with_columns(seqs=cite("seq")),
        pick(cases.filter(~told), "untold", "seq", "quote_key"),
    )


def _said_before(context: TaskContext, quotes: pl.DataFrame) -> pl.Series:
    """Whether each quote first occurs in the user's concatenated messages before the event `seq` starts."""
    typed = context["messages"].filter(speaker="user").select("user", "seq", pl.col("text").str.to_lowercase() + "\n")
    transcripts = typed.group_by("user").agg(pl.col("text").str.join(""))
    length = pl.col("text").str.len_bytes()
    starts = typed.group_by("user", "seq", maintain_order=True).agg(length=length.sum())
    starts = starts.with_columns(start=pl.col("length").cum_sum().shift(fill_value=0).over("user"))
    first_found = pl.col("text").str.find(pl.col("quote").str.to_lowercase(), literal=True)
    return (
        quotes.join(transcripts, on="user", how="left", maintain_order="left")
        .join(starts, on=["user", "seq"], how="left", maintain_order="left")
        .select((first_found < pl.col("start")).fill_null(False))
        .to_series()
    )
