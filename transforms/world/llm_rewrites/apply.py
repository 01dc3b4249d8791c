"""Puts a model's words into a shard's tables. No row is added, removed or moved."""

import polars as pl

from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.tags import lowercase_hashtags_expr
from personaworlds.transforms.world.llm_rewrites.phrasebook_lines import EVENT, assign_lines

Tables = dict[str, pl.DataFrame]


def apply_rewordings(tables: Tables, shard: Shard, life_ends: pl.DataFrame | None = None) -> Tables:
    """The tables with the model's text. A bespoke line overrides the phrasebook's, which overrides the built-in one.

    An earlier version's users keep their bio, and the words up to their `life_end` in it.
    """
    phrasebook, bespoke = shard.population.phrasebook, shard.population.bespoke
    if phrasebook is not None:
        lines = assign_lines(tables, shard, phrasebook)
        if life_ends is not None:
            lines = after_life_ends(lines, tables["events"], life_ends)
            said = tables["messages"].filter(writer="phrasebook")
            repeats = lines.join(said, on=["user_id", "text"], how="semi")
            lines = lines.join(repeats, on=["user_id", "passage"], how="anti")
        tables = _with_lines(tables, lines, "phrasebook")
    if bespoke is not None:
        tables = _with_lines(tables, after_life_ends(bespoke.drop_nulls("seq"), tables["events"], life_ends), "bespoke")
        tables = _with_statements(tables, bespoke.drop_nulls("claim_id"))
        bios = bespoke.filter(pl.col("seq").is_null(), pl.col("claim_id").is_null()).select("user_id", bio="text")
        if life_ends is not None:
            bios = bios.join(life_ends, on="user_id", how="anti")
        tables["profiles"] = tables["profiles"].update(bios, on="user_id")
    return tables


def after_life_ends(lines: pl.DataFrame, events: pl.DataFrame, life_ends: pl.DataFrame | None) -> pl.DataFrame:
    """The lines of the events that lie after their user's `life_end`, or whose user has none."""
    if life_ends is None:
        return lines
    settled = events.select(*EVENT, "ts").join(life_ends, on="user_id").filter(pl.col("ts") <= pl.col("life_end"))
    return lines.join(settled, on=EVENT, how="anti", maintain_order="left")


def _with_lines(tables: Tables, lines: pl.DataFrame, writer: str) -> Tables:
    """Replaces the text of messages and posts' items, but never with a claim's statement: agents must not see it."""
    statements = tables["claims"].select("user_id", text="statement")
    lines = lines.join(statements, on=["user_id", "text"], how="anti").select(*EVENT, "turn", "text")
    generated = tables["items"].filter(origin=Origin.GENERATED)
    posts = lines.join(tables["events"].select(*EVENT, "item_id"), on=EVENT).join(generated, on="item_id", how="semi")
    tags = lowercase_hashtags_expr(pl.col("text"))
    return tables | {
        "messages": tables["messages"].update(lines.with_columns(writer=pl.lit(writer)), on=[*EVENT, "turn"]),
        "items": tables["items"].update(posts.select("item_id", "text", tags=tags), on="item_id"),
    }


def _with_statements(tables: Tables, claims: pl.DataFrame) -> Tables:
    titles = tables["calendar"].select("user_id", text="title")
    shown = pl.concat([tables["messages"].select("user_id", "text"), titles])
    statements = claims.join(shown, on=["user_id", "text"], how="anti").select("claim_id", statement="text")
    flagged = tables["claims"].update(claims.select("claim_id", "flagged"), on="claim_id")
    return tables | {"claims": flagged.update(statements, on="claim_id")}
