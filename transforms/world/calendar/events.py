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
    engaged = context.observed.filter(pl.col("action") == ADD_ENTRY, "quotable")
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
        tables={
            "calendar": changes,
            "calendar_entries": changes.filter(pl.col("op") == CalendarOp.ADDED),
            "clashes": _clashes(_in_timeline_order(schedule, context.observed)),
        },
    )


def _in_timeline_order(schedule: pl.DataFrame, observed: pl.DataFrame) -> pl.DataFrame:
    """Sorts changes as the timeline does: at one instant (common in a log of dates) observed ones come first."""
    adding = observed.filter(pl.col("action") == ADD_ENTRY).select("user", "ref", "obs")
    return schedule.join(adding, on=["user", "ref"], how="left").sort("user", "ts", "obs", "ref", nulls_last=True)


def _clashes(schedule: pl.DataFrame) -> pl.DataFrame:
    """Each pair of overlapping entries that were in the calendar at the same time, trips aside."""
    versions = (
        schedule.with_row_index("order")
        .with_columns(until=pl.col("ts").shift(-1).over("entry_id"))
        .with_columns(replaced=pl.col("order").shift(-1).over("entry_id"))
        .filter(pl.col("op") != CalendarOp.REMOVED, pl.col("driver") != "trip")
        .select("user", "day", "order", "ref", "starts_at", "ends_at", "until", "replaced")
    )
    # Days are local, so entries in two cities can overlap on different ones.
    nearby = pl.concat(versions.with_columns(pl.col("day") + step) for step in (-1, 0, 1))
    return (
        versions.join(nearby, on=["user", "day"], suffix="_other")
        .filter(
            pl.col("order_other") < pl.col("order"),
            (pl.col("order") < pl.col("replaced_other")).fill_null(True),
            pl.col("starts_at") < pl.col("ends_at_other"),
            pl.col("starts_at_other") < pl.col("ends_at"),
        )
        .select("user", "ref", other_ref="ref_other", until=pl.min_horizontal("until", "until_other"))
    )
