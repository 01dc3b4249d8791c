"""Noun phrases for a user's own items, and labels for their topics, that fit in any sentence."""

import polars as pl

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.writing.grammar import write
from personaworlds.transforms.writing.grammar.mentions import UNQUOTABLE, mention

# A sentence short enough to repeat to someone.
SENTENCE = r"^(\p{Lu}[^\"]{15,110})[.?!]$"
# An opinion of no known subject, or on public affairs, may be sensitive even though nothing flags it.
UNQUOTED_DOMAINS = (Domain.OTHER, Domain.SOCIETY)
# What an item is called by, best first.
PREFERENCE = ("title", "hashtag", "quote")


def topic_labels(context: WorldContext, topic_ids: pl.Series) -> pl.Series:
    return context.shard.population.topics["label"].gather(topic_ids)


def describe(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the `topic` and `domain` of each `topic_id`, and the `title` and `item_phrase` of each `item`.

    `item_phrase` is a noun phrase ("a post tagged #sourdough"), which is vague where the item cannot be quoted.
    """
    domain = context.shard.population.topics["domain"].gather(rows["topic_id"])
    rules = (pl.when(pl.col(name).is_not_null()).then(pl.lit(f"item_phrase.{name}")) for name in PREFERENCE)
    lines = (
        rows.select("item", domain, key=keyed_random.bits_expr("thing", "ref"))
        .join(_quotable_parts(context, rows["item"]), on="item", how="left", maintain_order="left")
        .with_columns(quote=pl.when(~pl.col("domain").is_in(UNQUOTED_DOMAINS)).then("quote"))
        # The sentence that takes the phrase decides its capital, so it is written as a lower-case typist would.
        .with_columns(rule=pl.coalesce(*rules, pl.lit("unnamed")), casing=pl.lit("lower"))
    )
    phrase = write(grammar_tables.load().grammar, lines)
    return rows.with_columns(domain, lines["title"], item_phrase=phrase, topic=topic_labels(context, rows["topic_id"]))


def _quotable_parts(context: WorldContext, numbers: pl.Series) -> pl.DataFrame:
    items = context.shard.items.select("item", "text", "tags", "sensitive")[numbers.drop_nulls().unique()]
    text = pl.col("text").str.strip_chars()
    return items.with_columns(mention(items)).select(
        "item",
        "title",
        hashtag=pl.when(text.str.contains("#")).then(pl.col("tag").str.replace_all(r"[ '-]", "")),
        quote=pl.when(~text.str.contains(UNQUOTABLE) & ~pl.col("sensitive")).then(text.str.extract(SENTENCE)),
    )
