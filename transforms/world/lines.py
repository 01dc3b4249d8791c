"""What the wording engine needs to know about a post, a message or a title."""

import polars as pl

from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context.tastes import speakable_topics
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.platforms.actions import FEEDS, writing_manner
from personaworlds.transforms.writing.grammar import grammar, voices, write
from personaworlds.transforms.writing.grammar.mentions import TAG_LENGTHS, mention
from personaworlds.transforms.writing.grammar.voice import TRAITS


def word(lines: pl.DataFrame) -> pl.Series:
    return write(grammar("personaworlds.transforms.world.words"), lines.with_columns(key="ref"))


def with_subject(backdrop: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the slots `topic`, `domain`, `title` and `hashtag` from a row's `topic_id` and `item`, or nulls.

    The hashtag is one of the topic's terms: one that the item carries, if there is an item.
    """
    topics = speakable_topics(backdrop.shard.population.topics).select(
        pl.col("topic_id").cast(pl.Int64), "domain", topic="label", terms=pl.col("terms").list.head(4)
    )
    items = backdrop.shard.items.select("text", "tags", "sensitive").select(pl.all().gather(pl.lit(rows["item"])))
    terms = pl.col("terms")
    usable = pl.when(pl.col("item").is_null()).then(terms).otherwise(terms.list.set_intersection("tags").list.sort())
    term = usable.list.get(
        (keyed_random.uniform_expr("hashtag", "ref") * usable.list.len()).cast(pl.Int64), null_on_oob=True
    )
    tag = term.str.replace_all(r"[ '-]", "")
    is_hashtag = tag.str.contains(r"^\p{L}[\p{L}\d]*$") & tag.str.len_chars().is_between(*TAG_LENGTHS)
    return (
        rows.with_columns(items["tags"], mention(items)["title"])
        .join(topics, on="topic_id", how="left", maintain_order="left")
        .with_columns(hashtag=pl.when(is_hashtag).then("#" + tag))
        .drop("terms", "tags")
    )


def in_own_voice(backdrop: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the user's voice, and their manner on the row's platform."""
    on_feeds = [f"{feed}_manner" for feed in FEEDS]
    voiced = backdrop.about(rows, "user_seed", *TRAITS, *on_feeds)
    return voiced.with_columns(manner=writing_manner(), speaker=pl.lit("user")).drop(on_feeds)


def in_contact_voice(rows: pl.DataFrame) -> pl.DataFrame:
    user_seed = keyed_random.hash_pseudonym(rows["contact_id"])
    return rows.with_columns(*voices(user_seed), user_seed=user_seed, manner=pl.lit("natural"), speaker="contact_id")


def expressing(rows: pl.DataFrame) -> pl.DataFrame:
    """The citations of those rows that have a claim."""
    return rows.drop_nulls("claim_id").select("user", "ref", "claim_id", relation=pl.lit(Relation.EXPRESSES))
