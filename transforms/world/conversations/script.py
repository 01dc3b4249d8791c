"""A script holds chats that are planned down to the sentence, but not yet worded."""

from dataclasses import dataclass, field

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.generated_events import CITATIONS

# The columns of a chat that each of its lines inherits.
INHERITED = (
    *("user", "ref", "platform", "topic_id", "topic", "item_phrase"),
    *("matter", "when", "character", "companion", "serious"),
)
# Slots by which a user's successive chats read different rows of a grammar table.
BY_USER = {"shuffle_key": "user_seed", "shuffle_index": "nth"}

ALWAYS = pl.lit(True)


@dataclass(frozen=True)
class ChatScript:
    chats: pl.DataFrame
    """`user`, `ref`, `ts`, `platform`, `generated`, and those columns of the `chats` table that apply."""
    lines: pl.DataFrame
    """In reading order: `user`, `ref`, `turn`, `key`, `rule`, `topic_id` and slots. Even turns are the user's.
    Whoever words a line must keep its `value`, which is a fact's, and its `topic`."""
    facts: pl.DataFrame = field(default_factory=pl.DataFrame)
    citations: pl.DataFrame = field(default_factory=CITATIONS.to_frame)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)


def line(turn: int, rule: str | pl.Expr, only: pl.Expr = ALWAYS, /, **slots: str | pl.Expr) -> list[pl.Expr]:
    """A sentence or two of one turn, in the chats for which `only` holds. Slots name the chats' columns."""
    return [
        only.alias("included"),
        pl.lit(turn, pl.Int64).alias("turn"),
        (pl.lit(rule) if isinstance(rule, str) else rule).alias("rule"),
        *((pl.col(value) if isinstance(value, str) else value).alias(slot) for slot, value in slots.items()),
    ]


def expand_lines(chats: pl.DataFrame, *templates: list[pl.Expr]) -> pl.DataFrame:
    """Each chat's lines, in the order given. A line's own slot takes the place of the chat's."""
    numbered = chats.with_row_index("chat").lazy()
    included = (
        numbered.select("chat", *columns).filter("included").with_columns(position=pl.lit(position, pl.Int64))
        for position, columns in enumerate(templates)
    )
    lines = pl.concat(included, how="diagonal_relaxed").collect()
    lines = lines[(lines["chat"].cast(pl.Int64) * len(templates) + lines["position"]).arg_sort()]
    inherited = chats.select(name for name in INHERITED if name in chats.columns)[lines["chat"]]
    slots = (pl.coalesce(slot.name, slot) if slot.name in lines.columns else slot for slot in inherited)
    key = keyed_random.bits_expr("line of a chat", "ref", "position")
    return lines.with_columns(slots).with_columns(key=key).drop("chat", "included", "position")


def combine(*scripts: ChatScript, **tables: pl.DataFrame) -> ChatScript:
    return ChatScript(
        chats=pl.concat((script.chats for script in scripts), how="diagonal_relaxed"),
        lines=pl.concat((script.lines for script in scripts), how="diagonal_relaxed"),
        facts=pl.concat((script.facts for script in scripts), how="diagonal_relaxed"),
        citations=pl.concat(script.citations.select(CITATIONS.names()) for script in scripts),
        tables=tables | {name: table for script in scripts for name, table in script.tables.items()},
    )
