"""Puts a model's words into a shard's tables. No row is added, removed or moved."""

import polars as pl

from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.tags import lowercase_hashtags_expr
from personaworlds.transforms.world.llm_rewrites.phrasebook_lines import EVENT, assign_lines

Tables = dict[str, pl.DataFrame]


def apply_rewordings(tables: Tables, shard: Shard) -> Tables:
    """The tables with the model's text. A bespoke line overrides the phrasebook's, which overrides the built-in one."""
    phrasebook, bespoke = shard.population.phrasebook, shard.population.bespoke
    if phrasebook is not None:
        tables = _with_lines(tables, assign_lines(tables, shard, phrasebook), "phrasebook")
    if bespoke is not None:
        tables = _with_lines(tables, bespoke.drop_nulls("seq"), "bespoke")
        tables = _with_statements(tables, bespoke.drop_nulls("claim_id"))
        bios = bespoke.filter(pl.col("seq").is_null(), pl.col("claim_id").is_null()).select("user_id", bio="text")
        tables["profiles"] = tables["profiles"].update(bios, on="user_id")
    return tables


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
