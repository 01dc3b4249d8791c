"""Words chats: the lines of a script become one message per turn, in the speaker's voice."""

import polars as pl

from personaworlds.schemas.platforms import CHATBOT, COMPANION
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.writing.grammar import registers, write
from personaworlds.transforms.writing.grammar.voice import TRAITS

# Keeps the writer's working arrays small when a log routes every row to a chat.
LINES_AT_ONCE = 100_000


def word_chats(context: WorldContext, lines: pl.DataFrame) -> pl.DataFrame:
    """A message for each turn, by the built-in grammar."""
    same_turn = pl.all_horizontal(pl.col(name) == pl.col(name).shift(-1) for name in ("user", "ref", "turn"))
    lines = lines.with_columns(joins_next=same_turn.fill_null(False))
    turn_ends = (~lines["joins_next"]).arg_true()
    stops = [*(turn_ends.filter((turn_ends // LINES_AT_ONCE).diff() > 0) + 1), len(lines)]
    speakers = _speakers(context)
    texts = [
        write(grammar_tables.load().grammar, _with_voices(lines[start:stop], speakers))
        for start, stop in zip([0, *stops], stops, strict=False)
    ]
    return lines.select("user", "ref", "turn")[turn_ends].with_columns(
        speaker=pl.when(pl.col("turn") % 2 == 0).then(pl.lit("user")).otherwise(pl.lit("assistant")),
        text=pl.concat(texts),
        writer=pl.lit("built_in"),
    )


def _speakers(context: WorldContext) -> pl.DataFrame:
    """Every user's voice on the chatbot, then every user's on the companion, then the assistant's, which is none."""
    people = context.people.select("user_seed", *TRAITS)
    users = [people.with_columns(register=registers(people["user_seed"], chat)) for chat in (CHATBOT, COMPANION)]
    return pl.concat([*users, users[0].clear(1)], rechunk=True)


def _with_voices(lines: pl.DataFrame, speakers: pl.DataFrame) -> pl.DataFrame:
    n_users = len(speakers) // 2
    as_user = pl.col("user") + (pl.col("platform") == COMPANION).cast(pl.UInt32) * n_users
    speaker = pl.when(pl.col("turn") % 2 == 0).then(as_user).otherwise(2 * n_users)
    voiced = lines.with_columns(speakers[lines.select(speaker).to_series()])
    return voiced.with_columns(*_repeated_values(lines), tone=pl.coalesce("tone", "character"))


def _repeated_values(lines: pl.DataFrame) -> pl.DataFrame:
    """Each line's `value` (the assistant says "your aunt" for "my aunt"), and `that` ("the café" for "a café")."""
    values = lines["value"].drop_nulls().unique()
    forms = values.to_frame().with_columns(yours=grammar_tables.second_person(pl.col("value")))
    forms = forms.with_columns(that=pl.col("yours").str.replace(r"^an? ", "the "))
    joined = lines.select("turn", "value").join(forms, on="value", how="left", maintain_order="left")
    return joined.select("that", value=pl.when(pl.col("turn") % 2 == 0).then("value").otherwise("yours"))
