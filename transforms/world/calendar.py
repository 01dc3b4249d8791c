"""The calendar as events, with the titles that follow from interests and the clashes that it holds."""

import polars as pl

from personaworlds.schemas.vocabulary import CalendarOp, Platform
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.lines import expressing, with_subject, word

ACTIONS = {CalendarOp.ADDED: "add_entry", CalendarOp.UPDATED: "move_entry", CalendarOp.REMOVED: "cancel_entry"}


def keep_calendar(backdrop: WorldContext) -> GeneratedEvents:
    diary = backdrop.diary.with_columns(last_change=pl.col("ts").max().over("entry_id"))
    added = diary.filter(pl.col("op") == CalendarOp.ADDED)
    plans = pl.concat([_for_interests(backdrop, added), _for_engagements(backdrop, added)], how="diagonal")
    retitled = plans.select("entry_id", "claim_id").with_columns(planned=word(plans))

    is_routine = (pl.col("driver") == "interest") & pl.col("claim_id").is_null()
    changes = diary.join(retitled, on="entry_id", how="left").with_columns(
        title=pl.coalesce("planned", "title"),
        driver=pl.when(is_routine).then(pl.lit("routine")).otherwise("driver"),
        attendees=pl.concat_list("contact_id").list.drop_nulls(),
    )
    return GeneratedEvents(
        events=changes.filter(pl.col("driver") != "engagement").select(
            "user",
            "ref",
            "ts",
            platform=pl.lit(Platform.CALENDAR),
            action=pl.col("op").replace_strict(ACTIONS, return_dtype=pl.String),
            thread_id="entry_id",
        ),
        citations=expressing(plans),
        tables={
            "calendar": changes,
            "calendar_entries": changes.filter(pl.col("op") == CalendarOp.ADDED),
            "clashes": _clashes(_in_timeline_order(diary, backdrop.observed)),
        },
    )


def _for_interests(backdrop: WorldContext, added: pl.DataFrame) -> pl.DataFrame:
    """An entry keeps its routine title unless a like holds through its last change, which repeats the title."""
    entries = (
        backdrop.with_taste(added.filter(pl.col("driver") == "interest"), "plan")
        .filter(pl.col("claim_id").is_not_null(), (pl.col("last_change") < pl.col("until")).fill_null(True))
        .with_columns(rule=_rule("plan"))
    )
    return with_subject(backdrop, entries)


def _for_engagements(backdrop: WorldContext, added: pl.DataFrame) -> pl.DataFrame:
    """An entry is named for its item's title, or else a hashtag. With neither it keeps its routine title."""
    engaged = backdrop.observed.filter(pl.col("action") == "add_entry", "quotable")
    entries = added.join(engaged.select("user", "ref", "item", "topic_id"), on=["user", "ref"])
    return (
        with_subject(backdrop, entries)
        .with_columns(hashtag=pl.when(pl.col("title").is_null()).then("hashtag"), rule=_rule("item_plan"))
        .filter(pl.coalesce("title", "hashtag").is_not_null())
    )


def _rule(name: str) -> pl.Expr:
    return pl.when(pl.col("contact").is_null()).then(pl.lit(name)).otherwise(pl.lit(f"{name}_together"))


def _in_timeline_order(diary: pl.DataFrame, observed: pl.DataFrame) -> pl.DataFrame:
    """In a log of dates many changes share an instant. The observed ones then come first, in the shard's order."""
    adding = observed.filter(pl.col("action") == "add_entry").select("user", "ref", "obs")
    return diary.join(adding, on=["user", "ref"], how="left").sort("user", "ts", "obs", "ref", nulls_last=True)


def _clashes(diary: pl.DataFrame) -> pl.DataFrame:
    standing = (
        diary.with_row_index("order")
        .with_columns(
            until=pl.col("ts").shift(-1).over("entry_id"), replaced=pl.col("order").shift(-1).over("entry_id")
        )
        .filter(pl.col("op") != CalendarOp.REMOVED, pl.col("driver") != "trip")
        .select("user", "day", "order", "ref", "starts_at", "ends_at", "until", "replaced")
    )
    # Days are local, so entries in two cities can overlap on different ones.
    nearby = pl.concat(standing.with_columns(pl.col("day") + step) for step in (-1, 0, 1))
    return (
        standing.join(nearby, on=["user", "day"], suffix="_other")
        .filter(
            pl.col("order_other") < pl.col("order"),
            (pl.col("order") < pl.col("replaced_other")).fill_null(True),
            pl.col("starts_at") < pl.col("ends_at_other"),
            pl.col("starts_at_other") < pl.col("ends_at"),
        )
        .select("user", "ref", other_ref="ref_other", until=pl.min_horizontal("until", "until_other"))
    )
