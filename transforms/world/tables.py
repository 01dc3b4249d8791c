"""One shard's tables, from its observed histories."""

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin, Relation
from personaworlds.transforms.claims import Claims, find_claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.frames import sort_rows
from personaworlds.transforms.world.continuation.claims import continue_claims
from personaworlds.transforms.world.continuation.migration import before_storylines
from personaworlds.transforms.world.continuation.outdated import without_outdated
from personaworlds.transforms.world.continuation.recall import Previous, life_ends, recall
from personaworlds.transforms.world.continuation.spans import with_spans
from personaworlds.transforms.world.life import GeneratedLife, generate_life
from personaworlds.transforms.world.llm_rewrites.apply import apply_rewordings
from personaworlds.transforms.world.platforms.display_fields import add_display_fields


def world_tables(
    shard: Shard, own_items: pl.DataFrame, settings: Settings, previous: Previous | None = None
) -> dict[str, pl.DataFrame]:
    """Every per-user table, and `items`: the observed `own_items` followed by those generated for these users.

    The users who are in a `previous` version go on from where it left them.
    """
    claims, past = find_claims(shard, settings), recall(previous, shard) if previous else None
    if previous and past:
        claims = continue_claims(claims, past, shard, settings.claims)
        past = without_outdated(past, shard, claims, previous["topics"], settings.privacy)
        if past["standing_facts"].is_empty():
            past = before_storylines(past)
        past = with_spans(past, shard, previous["topics"], settings.life)
    life = generate_life(shard, claims, settings, past)
    tables = life.tables | _claim_tables(claims, life)
    observed_items = add_display_fields(own_items).with_columns(origin=pl.lit(Origin.OBSERVED))
    tables["items"] = pl.concat(conform(items, TABLES["items"]) for items in (observed_items, tables["items"]))
    tables = {name: conform(_with_user_ids(frame, shard), TABLES[name]) for name, frame in tables.items()}
    return apply_rewordings(tables, shard, life_ends(previous) if previous else None)


def conform(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Exactly the table's columns and types, in its order of rows."""
    # A shard's `user` numbers are in the order of the ids, and sort several times faster.
    order = ["user" if name == "user_id" and "user" in frame.columns else name for name in table.order]
    schema = pl.Schema(table.schema)
    frame = frame.cast(schema)
    return (frame if frame.is_sorted(order) else sort_rows(frame, *order)).select(schema.names())


def _claim_tables(claims: Claims, life: GeneratedLife) -> dict[str, pl.DataFrame]:
    observed = claims.evidence.with_columns(seq=pl.Series(life.seq_of_obs[claims.evidence["obs"].to_numpy()]))
    columns = ("user", "claim_id", "seq", pl.col("relation").cast(pl.String))
    times = life.tables["events"].select("user", "seq", "ts")
    retractions = life.citations.filter(relation=Relation.RETRACTS).join(times, on=["user", "seq"])
    withheld = retractions.group_by("claim_id").agg(withheld_from=pl.col("ts").min())
    unflagged = claims.claims.drop("withheld_from", strict=False).with_columns(flagged=None)
    return {
        "claims": unflagged.join(withheld, on="claim_id", how="left"),
        "evidence": pl.concat([observed.select(columns), life.citations.select(columns)], how="vertical_relaxed"),
        "claim_states": claims.states,
        "claim_links": claims.links,
    }


def _with_user_ids(frame: pl.DataFrame, shard: Shard) -> pl.DataFrame:
    if "user" not in frame.columns:
        return frame
    return frame.with_columns(user_id=shard.users["user_id"].gather(frame["user"]))
