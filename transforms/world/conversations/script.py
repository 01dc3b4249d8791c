"""A script is chats planned down to the sentence. Only `word` turns it into text."""

from dataclasses import dataclass, field

import polars as pl

from personaworlds.schemas.vocabulary import Platform
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import repertoire
from personaworlds.transforms.world.generated_events import CITATIONS
from personaworlds.transforms.writing.grammar import manners, write
from personaworlds.transforms.writing.grammar.voice import TRAITS

# Keeps the writer's working arrays small when a log routes every row to a chat.
LINES_AT_ONCE = 100_000

# What a chat lends to each of its lines, where it has them.
SHARED = ("user", "ref", "platform", "topic_id", "topic", "thing", "matter", "when", "character", "companion", "grave")

ALWAYS = pl.lit(True)


@dataclass(frozen=True)
class Script:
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
        only.alias("said"),
        pl.lit(turn, pl.Int64).alias("turn"),
        (pl.lit(rule) if isinstance(rule, str) else rule).alias("rule"),
        *((pl.col(value) if isinstance(value, str) else value).alias(slot) for slot, value in slots.items()),
    ]


def lay_out(chats: pl.DataFrame, *lines: list[pl.Expr]) -> pl.DataFrame:
    """Each chat's lines, in the order given. A line's own slot takes the place of the chat's."""
    numbered = chats.with_row_index("chat").lazy()
    said = pl.concat(
        (
            numbered.select("chat", *columns).filter("said").with_columns(place=pl.lit(place, pl.Int64))
            for place, columns in enumerate(lines)
        ),
        how="diagonal_relaxed",
    ).collect()
    said = said[(said["chat"].cast(pl.Int64) * len(lines) + said["place"]).arg_sort()]
    lent = chats.select(name for name in SHARED if name in chats.columns)[said["chat"]]
    return (
        said.with_columns(
            pl.coalesce(name, lent[name]) if name in said.columns else lent[name] for name in lent.columns
        )
        .with_columns(key=keyed_random.bits_expr("line of a chat", "ref", "place"))
        .drop("chat", "said", "place")
    )


def combine(*scripts: Script, **tables: pl.DataFrame) -> Script:
    return Script(
        chats=pl.concat((script.chats for script in scripts), how="diagonal_relaxed"),
        lines=pl.concat((script.lines for script in scripts), how="diagonal_relaxed"),
        facts=pl.concat((script.facts for script in scripts), how="diagonal_relaxed"),
        citations=pl.concat(script.citations.select(CITATIONS.names()) for script in scripts),
        tables=tables | {name: table for script in scripts for name, table in script.tables.items()},
    )


def word(backdrop: WorldContext, lines: pl.DataFrame) -> pl.DataFrame:
    """The built-in writer: a message for each turn."""
    same_turn = pl.all_horizontal(pl.col(name) == pl.col(name).shift(-1) for name in ("user", "ref", "turn"))
    lines = lines.with_columns(runs_on=same_turn.fill_null(False))
    lasts = (~lines["runs_on"]).arg_true()
    stops = [*(lasts.filter((lasts // LINES_AT_ONCE).diff() > 0) + 1), len(lines)]
    speakers = _speakers(backdrop)
    texts = [
        write(repertoire.load().grammar, _voiced(lines[start:stop], speakers))
        for start, stop in zip([0, *stops], stops, strict=False)
    ]
    return lines.select("user", "ref", "turn")[lasts].with_columns(
        speaker=pl.when(pl.col("turn") % 2 == 0).then(pl.lit("user")).otherwise(pl.lit("assistant")),
        text=pl.concat(texts),
        writer=pl.lit("built_in"),
    )


def _speakers(backdrop: WorldContext) -> pl.DataFrame:
    """Every user's voice on the chatbot, then every user's on the companion, then the assistant's, which is none."""
    people = backdrop.people.select("user_seed", *TRAITS)
    users = [
        people.with_columns(manner=manners(people["user_seed"], platform))
        for platform in (Platform.CHATBOT, Platform.COMPANION)
    ]
    return pl.concat([*users, users[0].clear(1)], rechunk=True)


def _voiced(lines: pl.DataFrame, speakers: pl.DataFrame) -> pl.DataFrame:
    n_users = len(speakers) // 2
    speaker = (
        pl.when(pl.col("turn") % 2 == 0)
        .then(pl.col("user") + (pl.col("platform") == Platform.COMPANION).cast(pl.UInt32) * n_users)
        .otherwise(2 * n_users)
    )
    voiced = lines.with_columns(speakers[lines.select(speaker).to_series()])
    return voiced.with_columns(*_echoes(lines), tone=pl.coalesce("tone", "character"))


def yours(value: pl.Expr) -> pl.Expr:
    return value.str.replace_all(r"\bmy\b", "your").str.replace_all(r" (I|me)\b", " you")


def _echoes(lines: pl.DataFrame) -> pl.DataFrame:
    """The assistant says "your aunt" for the `value` "my aunt", and has `that` to say "the café" for "a café"."""
    values = lines["value"].drop_nulls().unique()
    echoes = values.to_frame().with_columns(yours=yours(pl.col("value")))
    echoes = echoes.with_columns(that=pl.col("yours").str.replace(r"^an? ", "the "))
    echoed = lines.select("turn", "value").join(echoes, on="value", how="left", maintain_order="left")
    return echoed.select("that", value=pl.when(pl.col("turn") % 2 == 0).then("value").otherwise("yours"))
