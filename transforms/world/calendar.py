"""Turns the planned calendar into events, titles the entries that follow an interest, and lists the clashes."""

import polars as pl

from personaworlds.schemas.platforms import ADD_ENTRY, CALENDAR
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents, expressed_claims
from personaworlds.transforms.world.post_wording import with_subject, word_lines

ACTIONS = {CalendarOp.ADDED: ADD_ENTRY, CalendarOp.UPDATED: "move_entry", CalendarOp.REMOVED: "cancel_entry"}


def calendar_events(context: WorldContext) -> GeneratedEvents:
    schedule = context.calendar_changes.with_columns(last_change=pl.col("ts").max().over("entry_id"))
    added = schedule.filter(pl.col("op") == CalendarOp.ADDED)
    plans = pl.concat([_for_interests(context, added), _for_engagements(context, added)], how="diagonal")
    retitled = plans.select("entry_id", "claim_id").with_columns(planned=word_lines(plans))

    is_routine = (pl.col("driver") == "interest") & pl.col("claim_id").is_null()
    changes = schedule.join(retitled, on="entry_id", how="left").with_columns(
        title=pl.coalesce("planned", "title"),
        driver=pl.when(is_routine).then(pl.lit("routine")).otherwise("driver"),
        attendees=pl.concat_list("contact_id").list.drop_nulls(),
    )
    generated = changes.filter(pl.col("driver") != "engagement")
    action = pl.col("op").replace_strict(ACTIONS, return_dtype=pl.String)
    return GeneratedEvents(
        events=generated.select("user", "ref", "ts", platform=pl.lit(CALENDAR), action=action, thread_id="entry_id"),
        citations=expressed_claims(plans),
        tables={
            "calendar": changes,
            "calendar_entries": changes.filter(pl.col("op") == CalendarOp.ADDED),
            "clashes": _clashes(_in_timeline_order(schedule, context.observed)),
        },
    )


def _for_interests(context: WorldContext, added: pl.DataFrame) -> pl.DataFrame:
    """The entries to title after a like. The like must hold until the entry's last change, which repeats the title."""
    entries = context.with_interest(added.filter(driver="interest"), "plan").drop_nulls("claim_id")
    entries = entries.filter((pl.col("last_change") < pl.col("until")).fill_null(True))
    return with_subject(context, entries.with_columns(rule=_rule("plan")))


def _for_engagements(context: WorldContext, added: pl.DataFrame) -> pl.DataFrame:
    """The observed entries to title after their item's title or hashtag. With neither, the routine title stays."""
    engaged = context.observed.filter(pl.col("action") == ADD_ENTRY, "quotable")
    entries = added.join(engaged.select("user", "ref", "item", "topic_id"), on=["user", "ref"])
    named = with_subject(context, entries).filter(pl.coalesce("title", "hashtag").is_not_null())
    return named.with_columns(hashtag=pl.when(pl.col("title").is_null()).then("hashtag"), rule=_rule("item_plan"))


def _rule(name: str) -> pl.Expr:
    return pl.when(pl.col("contact").is_null()).then(pl.lit(name)).otherwise(pl.lit(f"{name}_together"))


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
