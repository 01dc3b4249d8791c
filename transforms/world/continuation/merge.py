"""Puts the past's rows beside the newly generated ones, for the timeline to number them together."""

from dataclasses import replace

import polars as pl

from personaworlds.schemas.vocabulary import Origin, Relation
from personaworlds.transforms.world.context.past import Past, generated_ref
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents, merge_generated

# Of the generators' tables, these cover the whole life already.
WHOLE = ("standing_facts", "scripts_used")


def with_past(context: WorldContext, past: Past, generated: GeneratedEvents) -> GeneratedEvents:
    ref = pl.coalesce(context.observed["ref"].gather(past["events"]["obs"]), generated_ref("seq"))
    events = past["events"].with_columns(ref=ref)
    refs, invented = events.select("user", "seq", "ref"), events.filter(origin=Origin.GENERATED)
    spoken = past["evidence"].filter(pl.col("relation").is_in([Relation.EXPRESSES, Relation.RETRACTS]))
    earlier = GeneratedEvents(
        events=invented,
        messages=_with_refs(past["messages"].filter(origin=Origin.GENERATED), refs),
        citations=_with_refs(spoken, refs),
        items=past["items"].join(invented, on="item_id", how="semi"),
        tables={name: _with_refs(past[name], refs) for name in generated.tables if name not in WHOLE},
    )
    return merge_generated(earlier, _in_earlier_words(generated, past))


def _with_refs(rows: pl.DataFrame, refs: pl.DataFrame) -> pl.DataFrame:
    """The inverse of `Timeline.numbered`. A list holds generated events only."""
    for column in rows.columns:
        if column == "seq" or column.endswith("_seq"):
            named = refs.rename({"seq": column, "ref": column.removesuffix("seq") + "ref"})
            rows = rows.join(named, on=["user", column], how="left").drop(column)
        elif column.endswith("_seqs"):
            rows = rows.cast({column: pl.List(pl.UInt64)}).rename({column: column.removesuffix("seqs") + "refs"})
    return rows


def _in_earlier_words(generated: GeneratedEvents, past: Past) -> GeneratedEvents:
    """The steps of a resumed story that were told before keep their words, which a language model may have written."""
    told = past.retold.join(generated.events, on=["user", "ts", "platform", "action"])
    return replace(
        generated,
        messages=generated.messages.update(
            told.select("user", "ref", "turn", "text", "writer").unique(["user", "ref", "turn"], keep="none"),
            on=["user", "ref", "turn"],
        ),
        items=generated.items.update(past["items"].select("item_id", "text", "tags"), on="item_id"),
    )


def while_voiced(context: WorldContext, past: Past, steps: pl.DataFrame) -> pl.DataFrame:
    """A resumed story goes on after its like has ended, but its steps then no longer express the claim."""
    resumed = steps.select("user", "ref", "ts", "claim_id", "cast_ref").join(past.resumed, on="cast_ref", how="semi")
    holds = (pl.col("since") <= pl.col("ts")) & (pl.col("ts") < pl.col("until")).fill_null(True)
    voiced = resumed.join(context.interests.intervals, on="claim_id").filter(holds)
    silent = resumed.join(voiced, on="ref", how="anti")["ref"]
    return steps.with_columns(pl.when(~pl.col("ref").is_in(silent.implode())).then("claim_id"))
