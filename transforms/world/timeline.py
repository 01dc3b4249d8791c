"""Numbers observed and generated events together, and everything that refers to them."""

import numpy as np
import polars as pl

from personaworlds.schemas.platforms import ADD_ENTRY
from personaworlds.schemas.vocabulary import Origin, PlatformOrigin
from personaworlds.transforms.arrays import group_start, is_group_start
from personaworlds.transforms.engagements.shard import session_numbers
from personaworlds.transforms.frames import sort_rows
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents


class Timeline:
    """All `events` by user and time. At one instant observed events come first, in the shard's order."""

    def __init__(self, context: WorldContext, generated: GeneratedEvents) -> None:
        observed, items = context.observed, context.shard.items
        from_log = observed.select("user", "ref", "ts", "platform", "action", "signal", "platform_origin", "app")
        from_log = from_log.with_columns(
            items["item_id"].gather(observed["item"]),
            _entry_ids(context, generated.tables["calendar"]),
            origin=pl.lit(Origin.OBSERVED, pl.Enum(Origin)),
        )
        added = generated.events.sort("ref").with_columns(
            origin=pl.lit(Origin.GENERATED, pl.Enum(Origin)), platform_origin=pl.lit(PlatformOrigin.ASSIGNED)
        )
        events = sort_rows(pl.concat([from_log, added], how="diagonal"), "user", "ts")
        seq = np.arange(len(events)) - group_start(is_group_start(events["user"].to_numpy()))
        self.events = events.with_columns(seq=seq, session=session_numbers())
        # Few observed events are referred to by other rows, and joins against all of them would dominate the cost.
        is_referenced = pl.col("signal").is_null() | pl.col("ref").is_in(_referenced(observed, generated).implode())
        self.seqs = self.events.select("user", "ref", "seq", "signal").filter(is_referenced).drop("signal")

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Turns `ref` into `seq`, any `x_ref` into `x_seq`, and a list `x_refs` into a sorted `x_seqs`."""
        for column in rows.columns:
            if column == "ref" or column.endswith("_ref"):
                seqs = self.seqs.rename({"ref": column, "seq": column.removesuffix("ref") + "seq"})
                seqs = seqs.filter(pl.col(column).is_in(rows[column].cast(pl.UInt64).implode()))
                rows = rows.join(seqs, on=["user", column], how="left").drop(column)
            elif column.endswith("_refs"):
                rows = rows.with_row_index("row")
                found = rows.select("row", "user", ref=column).explode("ref").join(self.seqs, on=["user", "ref"])
                lists = found.group_by("row").agg(pl.col("seq").sort().alias(column.removesuffix("refs") + "seqs"))
                rows = rows.join(lists, on="row").drop("row", column)
        return rows


def _entry_ids(context: WorldContext, calendar: pl.DataFrame) -> pl.Series:
    """The `thread_id` of each observed event: the id of the calendar entry that it adds, or null."""
    adding = context.observed.select("obs", "ref", "action").filter(action=ADD_ENTRY)
    adding = adding.join(calendar.select("ref", "entry_id"), on="ref")
    nulls = pl.repeat(None, context.observed.height, dtype=pl.String, eager=True)
    return nulls.scatter(adding["obs"], adding["entry_id"]).alias("thread_id")


def _referenced(observed: pl.DataFrame, generated: GeneratedEvents) -> pl.Series:
    frames = (generated.messages, generated.citations, *generated.tables.values())
    typed = observed["ref"].filter(observed["user_text"].is_not_null())
    refs = [column.cast(pl.UInt64) for frame in frames for column in frame.select(pl.col("^(.+_)?ref$"))]
    return pl.concat([typed, *refs])


def messages_table(observed: pl.DataFrame, written: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """The `messages` table. What the user really typed opens its event."""
    typed = observed.drop_nulls("user_text").select(
        "user", "ref", speaker=pl.lit("user"), text="user_text", origin=pl.lit(Origin.OBSERVED)
    )
    written = written.with_columns(pl.col("writer").fill_null("built_in"), origin=pl.lit(Origin.GENERATED))
    messages = sort_rows(timeline.numbered(pl.concat([typed, written], how="diagonal")), "user", "seq", "turn")
    row = pl.int_range(pl.len())
    opens = ((pl.col("seq") != pl.col("seq").shift()) | (pl.col("user") != pl.col("user").shift())).fill_null(True)
    return messages.with_columns(turn=row - pl.when(opens).then(row).forward_fill())
