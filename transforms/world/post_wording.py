"""Words posts, comments, direct messages and calendar titles: their slots, their speaker's voice, their text."""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.platforms.actions import MANNER_COLUMNS, feed_register
from personaworlds.transforms.writing.grammar import grammar, voices, write
from personaworlds.transforms.writing.grammar.mentions import TAG_LENGTHS, mention, quotable_topics
from personaworlds.transforms.writing.grammar.voice import TRAITS


def word_lines(lines: pl.DataFrame) -> pl.Series:
    return write(grammar("personaworlds.transforms.world.grammar"), lines.with_columns(key="ref"))


def with_subject(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the slots `topic`, `domain`, `title` and `hashtag` from a row's `topic_id` and `item`, or nulls.

    The hashtag is one of the topic's terms: one that the item carries, if there is an item.
    """
    topics = quotable_topics(context.shard.population.topics).select(
        pl.col("topic_id").cast(pl.Int64), "domain", topic="label", terms=_as_tags(pl.col("terms").list.head(4))
    )
    items = context.shard.items.select("text", "tags", "sensitive").select(pl.all().gather(pl.lit(rows["item"])))
    terms = pl.col("terms")
    usable = (
        pl.when(pl.col("item").is_null())
        .then(terms)
        .otherwise(terms.list.set_intersection(_as_tags(pl.col("tags"))).list.sort())
    )
    tag = usable.list.get(below_expr(usable.list.len(), "hashtag", "ref"), null_on_oob=True)
    is_hashtag = tag.str.contains(r"^\p{L}[\p{L}\d]*$") & tag.str.len_chars().is_between(*TAG_LENGTHS)
    return (
        rows.with_columns(items["tags"], mention(items)["title"])
        .join(topics, on="topic_id", how="left", maintain_order="left")
        .with_columns(hashtag=pl.when(is_hashtag).then("#" + tag))
        .drop("terms", "tags")
    )


def _as_tags(phrases: pl.Expr) -> pl.Expr:
    return phrases.list.eval(pl.element().str.to_lowercase().str.replace_all(r"[ '-]", ""))


def with_user_voice(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the user's voice, and their register on the row's platform."""
    voiced = context.with_profile(rows, "user_seed", *TRAITS, *MANNER_COLUMNS)
    return voiced.with_columns(register=feed_register(), speaker=pl.lit("user")).drop(MANNER_COLUMNS)


def with_contact_voice(rows: pl.DataFrame) -> pl.DataFrame:
    user_seed = keyed_random.hash_pseudonym(rows["contact_id"])
    return rows.with_columns(*voices(user_seed), user_seed=user_seed, register=pl.lit("natural"), speaker="contact_id")
