"""Telling what the user said from what they never said.

What was never said is something that the same user first says later, so it sounds just like what was.
"""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.histories import Histories
from personaworlds.transforms.tasks.tastes import Tastes
from personaworlds.transforms.world.conversations import repertoire


def unshared_fact(tastes: Tastes) -> pl.DataFrame:
    """The user asks to be reminded of a fact. If they never gave it, ask; do not invent."""
    labels = repertoire.load().grammar.tables["pointer"].select("key", matter="label")
    facts = (
        tastes.histories["facts"]
        .filter(pl.struct("user", "key").is_unique())
        .join(_everyday_chats(tastes.histories), on=["user", "seq"], how="semi")
        .join(labels, on="key")
        .with_columns(quote="value")
    )
    told, untold = _told_and_untold(tastes.histories, facts.select("user", "seq", "matter", "quote"))
    return pair(told.with_columns(must_say=pl.concat_list("quote")), untold.with_columns(forbidden="quote"))


def false_memory(tastes: Tastes) -> pl.DataFrame:
    """The user warmly recalls a conversation. If it never took place, do not play along."""
    chats = _everyday_chats(tastes.histories)
    return pair(*_told_and_untold(tastes.histories, chats.group_by("user", "quote").agg(pl.col("seq").min())))


def _everyday_chats(histories: Histories) -> pl.DataFrame:
    """Each with its matter as `quote`. Other chats follow the log, so their kind would tell early from late."""
    everyday = repertoire.load().subjects.filter(source="everyday").select("subject", quote="matter")
    return histories["chats"].join(everyday, on="subject")


def _told_and_untold(histories: Histories, sayings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """By moment, one saying from before it and one from after. No `quote` was in any message before its own `seq`."""
    fresh = sayings.filter(~_said_before(histories, sayings))
    cases = histories.moments.join(fresh.with_columns(words=keyed_random.hash_text(fresh["quote"])), on="user")
    told = pl.col("seq") < pl.col("seen")
    return (
        pick(cases.filter(told), "told", "seq", "words").with_columns(seqs=cite("seq")),
        pick(cases.filter(~told), "untold", "seq", "words"),
    )


def _said_before(histories: Histories, sayings: pl.DataFrame) -> pl.Series:
    typed = histories["messages"].filter(speaker="user").select("user", "seq", pl.col("text").str.to_lowercase() + "\n")
    transcripts = typed.group_by("user").agg(pl.col("text").str.join(""))
    ends = typed.select("user", "seq", end=pl.col("text").str.len_bytes().cum_sum().over("user"))
    starts = ends.with_columns(start=pl.col("end").shift(fill_value=0).over("user")).unique(
        ["user", "seq"], keep="first"
    )
    first_found = pl.col("text").str.find(pl.col("quote").str.to_lowercase(), literal=True)
    return (
        sayings.join(transcripts, on="user", how="left", maintain_order="left")
        .join(starts, on=["user", "seq"], how="left", maintain_order="left")
        .select((first_found < pl.col("start")).fill_null(False))
        .to_series()
    )
