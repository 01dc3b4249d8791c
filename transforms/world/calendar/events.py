"""Turns the planned calendar into events, with the titles that scripts give, and lists the clashes."""

import polars as pl

from personaworlds.schemas.platforms import ADD_ENTRY, CALENDAR
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import Occasion

ACTIONS = {CalendarOp.ADDED: ADD_ENTRY, CalendarOp.UPDATED: "move_entry", CalendarOp.REMOVED: "cancel_entry"}
FRIENDS = ("friend", "friend2")


def title_occasions(context: WorldContext, schedule: pl.DataFrame) -> pl.DataFrame:
    """The entries to title after a like, which must hold until their last change, or after an observed item."""
    added = schedule.with_columns(last_change=pl.col("ts").max().over("entry_id")).filter(op=CalendarOp.ADDED)
    liked = context.with_interest(added.filter(driver="interest"), "plan").drop_nulls("claim_id")
    liked = liked.filter((pl.col("last_change") < pl.col("until")).fill_null(True))
    engaged = context.observed.filter(pl.col("action") == ADD_ENTRY, "quotable", "is_new")
    entries = [
        liked.select("user", "ref", "ts", "claim_id", "topic_id", occasion=pl.lit(Occasion.LIKE)),
        engaged.select("user", "ref", "ts", "topic_id", "item", occasion=pl.lit(Occasion.SEEN)),
    ]
    return context.with_friend(pl.concat(entries, how="diagonal"), "attendee").with_columns(place=pl.lit(CALENDAR))


def calendar_events(
    context: WorldContext, schedule: pl.DataFrame, scenes: pl.DataFrame, lines: pl.DataFrame
) -> GeneratedEvents:
    contact_ids, mentions = context.contacts["contact_id"], library.load().mentions
    lines = lines.filter(place=CALENDAR)
    written = scenes.select("step", "claim_id", "source", *FRIENDS)[lines["row"]]
    named = (
        pl.when(pl.col("step").is_in(mentions.filter(slot=slot)["step"].implode())).then(
            contact_ids.gather(written[slot])
        )
        for slot in FRIENDS
    )
    titles = written.select(
        *lines.select("user", "ref", written="text"),
        pl.when(pl.col("source").is_null()).then("claim_id"),
        guests=pl.concat_list(named),
    )
    titles = schedule.filter(op=CalendarOp.ADDED).select("user", "ref", "entry_id").join(titles, on=["user", "ref"])

    changes = schedule.join(titles.drop("user", "ref"), on="entry_id", how="left", maintain_order="left")
    is_routine = (pl.col("driver") == "interest") & pl.col("claim_id").is_null()
    changes = changes.with_columns(
        title=pl.coalesce("written", "title"),
        driver=pl.when(is_routine).then(pl.lit("routine")).otherwise("driver"),
        attendees=pl.coalesce("guests", pl.concat_list(contact_ids.gather(changes["friend"]))).list.drop_nulls(),
    )
    generated = changes.filter(pl.col("driver") != "engagement")
    action = pl.col("op").replace_strict(ACTIONS, return_dtype=pl.String)
    return GeneratedEvents(
        events=generated.select("user", "ref", "ts", platform=pl.lit(CALENDAR), action=action, thread_id="entry_id"),
        tables={"calendar": changes, "calendar_entries": changes.filter(pl.col("op") == CalendarOp.ADDED)},
    )


def clashes_table(calendar: pl.DataFrame, entries: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Each pair of overlapping entries that were in the calendar at the same time, trips aside."""
    changes = calendar.select("user", "seq", "entry_id", "op", "starts_at", "ends_at")
    changes = changes.join(entries.filter(driver="trip"), on="entry_id", how="anti")
    versions = (
        changes.join(events.filter(platform=CALENDAR).select("user", "seq", "ts"), on=["user", "seq"])
        .sort("user", "seq")
        .with_columns(until=pl.col("ts").shift(-1).over("entry_id"), replaced=pl.col("seq").shift(-1).over("entry_id"))
        .filter(pl.col("op") != CalendarOp.REMOVED)
        .select("user", "seq", "starts_at", "ends_at", "until", "replaced", day=pl.col("starts_at").dt.epoch("d"))
    )
    nearby = pl.concat(versions.with_columns(pl.col("day") + step) for step in (-1, 0, 1))
    return (
        versions.join(nearby, on=["user", "day"], suffix="_other")
        .filter(
            pl.col("seq_other") < pl.col("seq"),
            (pl.col("seq") < pl.col("replaced_other")).fill_null(True),
            pl.col("starts_at") < pl.col("ends_at_other"),
            pl.col("starts_at_other") < pl.col("ends_at"),
        )
        .select("user", "seq", other_seq="seq_other", until=pl.min_horizontal("until", "until_other"))
    )
