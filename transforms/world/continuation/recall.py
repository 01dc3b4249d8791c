"""Turns an earlier version's tables into a shard's `Past`, and finds its observed events in today's log."""

from collections.abc import Mapping

import polars as pl

from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS
from personaworlds.schemas.tables.twins import TWINS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.places import homes_named

Previous = Mapping[str, pl.DataFrame]
"""An earlier version's `USER_TABLES` for some users, the `items` generated for them, and its `topics`."""

USER_TABLES = tuple(table for table in TABLES.values() if table.per_user and table not in (QUESTIONS, ANSWERS, TWINS))

_ROW = ["user", "ts", "item_id", "signal", "is_typed"]


def life_ends(previous: Previous) -> pl.DataFrame:
    """`user_id` and `life_end`. Where the version did not record it, that is the time of the last event."""
    last = previous["events"].group_by("user_id").agg(pl.max("ts"))
    return previous["profiles"].join(last, on="user_id").select("user_id", pl.coalesce("life_end", "ts"))


def recall(previous: Previous, shard: Shard) -> Past | None:
    """The past of the shard's users, if any has one. A user whose home the gazetteer no longer has starts anew."""
    profiles = previous["profiles"].update(life_ends(previous), on="user_id")
    profiles = profiles.filter(homes_named(profiles["home_city"])["home"].is_not_null())
    users = shard.users.select("user_id", "user").join(profiles, on="user_id", how="semi")
    if users.is_empty():
        return None
    stored = {table.name: previous[table.name] for table in USER_TABLES} | {"profiles": profiles}
    tables = {
        name: rows.join(users, on="user_id", maintain_order="left").drop("user_id") for name, rows in stored.items()
    }
    events = _with_obs(tables["events"], tables["messages"], shard)
    return Past(tables | {"events": events, "items": previous["items"]})


def _with_obs(events: pl.DataFrame, messages: pl.DataFrame, shard: Shard) -> pl.DataFrame:
    """Adds each observed event's row in the shard. Rows that look alike are matched in order."""
    typed = messages.filter(origin=Origin.OBSERVED).select("user", "seq", is_typed=True)
    before = events.filter(origin=Origin.OBSERVED).join(typed, on=["user", "seq"], how="left", maintain_order="left")
    now = shard.observed.select(
        *("obs", "user", "ts"),
        shard.items["item_id"].gather(shard.observed["item"]),
        pl.col("signal").cast(pl.String),
        is_typed=pl.col("user_text").is_not_null(),
    )
    before, now = (
        rows.with_columns(pl.col("is_typed").fill_null(False)).with_columns(nth=pl.int_range(pl.len()).over(_ROW))
        for rows in (before, now)
    )
    matches = before.join(now, on=[*_ROW, "nth"]).select("user", "seq", "obs")
    return events.join(matches, on=["user", "seq"], how="left", maintain_order="left")
