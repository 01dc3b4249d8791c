"""Scenes: the steps of stories and the single scripts, in one frame, each with its platform and its people."""

import polars as pl

from personaworlds.schemas.platforms import FEEDS, PLATFORMS
from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.world.casting import cast
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.platforms.routing import feed_of
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import (
    ASSISTANT,
    CALENDAR,
    FRIEND_POST,
    MESSAGE,
    SECOND_FRIEND,
    USER,
    Occasion,
)
from personaworlds.transforms.world.social.direct_messages import with_unanswered
from personaworlds.transforms.world.storylines.course import Course

# What a generator may say of an occasion. `friend` is a row of the contacts, and `pastime` a category's number.
# One that `prefers_item` passes over its topic's category, and one that `avoids_label` takes that category or nothing.
OCCASIONS = pl.Schema(
    {
        **{"user": pl.UInt32(), "ref": pl.UInt64(), "ts": TIME, "place": pl.String(), "occasion": pl.String()},
        **{"claim_id": pl.String(), "topic_id": pl.Int64(), "item": pl.UInt32(), "item_id": pl.String()},
        **{"friend": pl.Int64(), "pastime": pl.Int64(), "platform": pl.String(), "fallback": pl.String()},
        **{"prefers_item": pl.Boolean(), "avoids_label": pl.Boolean(), "is_observed": pl.Boolean()},
    }
)


def single_scenes(
    context: WorldContext, course: Course, taken: keyed_random.Bits, *parts: pl.DataFrame
) -> pl.DataFrame:
    """A scene for each occasion that gets a script, with the library's columns of its one step."""
    occasions = pl.concat([OCCASIONS.to_frame(), *parts], how="diagonal_relaxed").cast(OCCASIONS)
    described = context.subjects.describe(course.with_situation(occasions))
    names_item = pl.col("prefers_item") & pl.coalesce("title", "quote").is_not_null()
    category = pl.coalesce("pastime", pl.when(~names_item.fill_null(False)).then("category_number"))
    is_unnamed = (pl.col("avoids_label") & category.is_not_null()).fill_null(False)
    described = described.with_columns(
        pl.when(~is_unnamed).then(pl.col("topic", "title", "quote")), category_number=category
    )
    chosen = cast(context, described, taken)
    known = library.load()
    step = known.plots["first_step"].gather(chosen["plot"])
    written = known.steps.select("role", "chat_kind", "first_line", "n_lines")[step]
    return with_unanswered(context, chosen.with_columns(*written, step=step, cast_ref="ref"))


def as_scenes(context: WorldContext, course: Course, steps: pl.DataFrame, *singles: pl.DataFrame) -> pl.DataFrame:
    """Adds each scene's `platform`, the `contact` who writes in it, and whether it `expresses` its claim."""
    known = library.load()
    scenes = pl.concat([course.with_situation(steps), *singles], how="diagonal_relaxed", rechunk=True)
    step, place = pl.col("step"), pl.col("place")
    contact = pl.when(step.is_in(known.lines.filter(speaker=SECOND_FRIEND)["step"].implode())).then("friend2")
    scenes = scenes.with_columns(pl.col("is_observed").fill_null(False), contact=pl.coalesce(contact, "friend"))

    names_like = known.mentions.filter(pl.col("slot").is_in(["topic", "category"]), pl.col("speaker") != ASSISTANT)
    in_story = pl.col("source").is_in([Source.LIKE, Source.NEW_LIKE]) & step.is_in(names_like["step"].implode())
    is_heard = (place != FRIEND_POST) & (
        known.lines["speaker"].gather(scenes["first_line"]).is_in([USER, "T"]) | (pl.col("n_lines") > 1)
    )
    alone = pl.col("source").is_null() & (pl.col("role") != Occasion.FORGET)
    expresses = pl.col("claim_id").is_not_null() & is_heard & (alone | in_story & (place != CALENDAR))

    contact_key = keyed_random.hash_pseudonym(context.contacts["contact_id"].gather(scenes["contact"].fill_null(0)))
    # A user writes to each friend on one feed.
    routed = scenes.select(
        "user",
        pl.when(place != MESSAGE).then("topic_id"),
        key=pl.when(place == MESSAGE).then(contact_key).otherwise("ref"),
    )
    feed = feed_of(context.people["user_seed"].to_numpy(), routed, "key")
    own = pl.when(place.is_in([name for name in PLATFORMS if name not in FEEDS])).then(place)
    return scenes.with_columns(platform=pl.coalesce(own, "platform", feed), expresses=expresses)


def citations(scenes: pl.DataFrame, messages: pl.DataFrame) -> pl.DataFrame:
    """Where a claim is expressed or retracted. In an exchange, that is the user's first message."""
    retracts = pl.col("role") == Occasion.FORGET
    cited = scenes.with_row_index("row").filter(pl.col("expresses") | retracts)
    sent = messages.filter(speaker="user").unique("row", keep="first").select("row", sent="ref")
    relation = pl.when(retracts).then(pl.lit(Relation.RETRACTS)).otherwise(pl.lit(Relation.EXPRESSES))
    return cited.join(sent, on="row", how="left").select(
        "user", "claim_id", ref=pl.coalesce("sent", "ref"), relation=relation
    )
