"""Turns scenes into worded lines. A scene is a story's step or a single script, cast for one user at one time."""

import numpy as np
import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import expand_ranges
from personaworlds.transforms.frames import take_rows
from personaworlds.transforms.world.context import standing_facts
from personaworlds.transforms.world.context.people import RELATIONS
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.platforms.actions import MANNER_COLUMNS, feed_register
from personaworlds.transforms.world.platforms.display_fields import account_names
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import FRIEND, SECOND_FRIEND, USER
from personaworlds.transforms.world.scripts.wording import word_lines
from personaworlds.transforms.writing.voice import TRAITS, registers, voices

# Keeps the working arrays small when a log routes every row to a chat.
SCENES_AT_ONCE = 50_000


def scene_lines(context: WorldContext, scenes: pl.DataFrame) -> pl.DataFrame:
    """A row per line, in order: the scene's `row`, `user`, `ref` and `place`, and `turn`, `speaker` and `text`."""
    speakers = _speakers(context)
    batches = scenes.with_row_index("row").iter_slices(SCENES_AT_ONCE)
    return pl.concat(_lines(context, batch, speakers) for batch in [*batches] or [scenes.with_row_index("row")])


def _lines(context: WorldContext, scenes: pl.DataFrame, speakers: pl.DataFrame) -> pl.DataFrame:
    first = scenes["first_line"].to_numpy()
    owner, line = expand_ranges(first, first + scenes["n_lines"].to_numpy())
    lines = scenes.select("row", "user", "ref", "place", "contact", _own_register(context, scenes))[owner].with_columns(
        library.load().lines["speaker"].gather(line), line=line, turn=line - first[owner], scene=owner
    )
    by_user, by_friend = pl.col("speaker") == USER, pl.col("speaker").is_in([FRIEND, SECOND_FRIEND])
    voice = (
        pl.when(by_user)
        .then(pl.col("user").cast(pl.Int64))
        .when(by_friend)
        .then(pl.col("contact") + context.people.height)
    )
    voiced = lines.select(
        *("line", "scene"),
        *take_rows(speakers, lines.select(voice).to_series()),
        register=pl.when(by_user).then("register").when(by_friend).then(pl.lit("natural")),
        key=keyed_random.bits_expr("line", "ref", "turn"),
    )
    text = word_lines(voiced, _with_slots(context, scenes))
    return lines.select("row", "user", "ref", "place", "turn", "speaker", text=text)


def _speakers(context: WorldContext) -> pl.DataFrame:
    """Every user's voice, then every contact's."""
    friends = voices(keyed_random.hash_pseudonym(context.contacts["contact_id"]))
    return pl.concat([context.people.select(*TRAITS), friends], rechunk=True)


def _own_register(context: WorldContext, scenes: pl.DataFrame) -> pl.Series:
    seeds = context.people["user_seed"]
    in_chat = (pl.when(platform=chat).then(registers(seeds, chat).gather(scenes["user"])) for chat in CHAT_PLATFORMS)
    mannered = context.with_profile(scenes.select("user", "platform"), *MANNER_COLUMNS)
    return mannered.select(register=pl.coalesce(*in_chat, feed_register())).to_series()


def _with_slots(context: WorldContext, scenes: pl.DataFrame) -> pl.DataFrame:
    sibling = standing_facts.value_of("sibling", pl.col("facts"))
    people = context.people.select(*RELATIONS, "pet", "companion", "job", sibling, name="first_name", home="home_city")
    names = context.contacts["first_name"]
    return scenes.with_columns(
        *people[scenes["user"]],
        friend=names.gather(scenes["friend"]),
        friend2=names.gather(scenes["friend2"]),
        shop=account_names("shop", np.asarray(scenes["ref"])),
    )
