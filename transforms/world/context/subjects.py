"""What a script may call a topic or an item, and which of the library's categories suits a topic."""

from collections.abc import Iterator
from functools import cache

import polars as pl

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.frames import take_rows
from personaworlds.transforms.random_choice import below_expr
from personaworlds.transforms.text.tokenizer import tokenize
from personaworlds.transforms.topics.taxonomy import Category, load_taxonomy
from personaworlds.transforms.world.scripts.library import category_numbers
from personaworlds.transforms.writing.mentions import TAG_LENGTHS, UNQUOTABLE, mention, quotable_topics

# Buying cake stands or reading about visas is not the pastime of their category, unless the topic is that category.
KINDS_APART = ("products", "groceries", "questions", "news")
STEM_LETTERS = 5
# A sentence short enough to repeat to someone.
SENTENCE = r"^(\p{Lu}[^\"]{15,110})[.?!]$"


class Subjects:
    def __init__(self, shard: Shard) -> None:
        self._items, topics = shard.items, shard.population.topics
        self.kind: str = topics["item_kind"][0] if len(topics) else "posts"
        topics = topics.with_columns(fitting_categories(topics))
        named = quotable_topics(topics).select(
            *("topic_id", "category_number"),
            topic="label",
            terms=as_tags(pl.col("terms").list.head(4)),
            # An opinion on public affairs may be sensitive even though nothing flags it.
            may_quote=pl.col("domain") != Domain.SOCIETY,
        )
        # By `topic_id`.
        self.topics = topics.select("topic_id").join(named, on="topic_id", how="left", maintain_order="left")

    def describe(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `topic`, `category_number`, `title`, `quote` and `hashtag` from each row's `topic_id` and `item`.

        Each is null where there is none to name. The hashtag is a term of the topic that the item, if any, carries.
        """
        about = take_rows(self.topics.drop("topic_id"), rows["topic_id"])
        described = rows.with_columns(about).join(
            self._quotable_parts(rows["item"]), on="item", how="left", maintain_order="left"
        )
        return described.with_columns(
            pl.when("may_quote").then("quote").alias("quote"), self._hashtags(described)
        ).drop("terms", "tags", "may_quote")

    @staticmethod
    def _hashtags(rows: pl.DataFrame) -> pl.Series:
        """Lists are slow, so only the rows with a topic are looked at."""
        on_topic = rows["terms"].is_not_null().arg_true()
        terms, common = pl.col("terms"), pl.col("terms").list.set_intersection("tags").list.sort()
        rows_on_topic = rows.select("ref", "item", "terms", "tags")[on_topic]
        usable = rows_on_topic.select("ref", usable=pl.when(pl.col("item").is_null()).then(terms).otherwise(common))
        nth = below_expr(pl.col("usable").list.len(), "hashtag", "ref")
        tags, tag = usable.select(tag=pl.col("usable").list.get(nth, null_on_oob=True)), pl.col("tag")
        is_hashtag = tag.str.contains(r"^\p{L}[\p{L}\d]*$") & tag.str.len_chars().is_between(*TAG_LENGTHS)
        hashtags = tags.select(hashtag=pl.when(is_hashtag).then("#" + tag)).to_series()
        return hashtags.clear(len(rows)).scatter(on_topic, hashtags)

    def _quotable_parts(self, numbers: pl.Series) -> pl.DataFrame:
        items = self._items.select("item", "text", "tags", "sensitive")[numbers.drop_nulls().unique()]
        text, title = pl.col("text").str.extract(r"^([^|]*)").str.strip_chars(), pl.col("title")
        shouts = ~title.str.contains(r"\p{Ll}") & title.str.contains(" ")
        return items.with_columns(mention(items)["title"].str.replace_all(" +", " ")).select(
            "item",
            title=pl.when(shouts).then(title.str.to_titlecase().str.replace_all(r"'S\b", "'s")).otherwise(title),
            quote=pl.when(~text.str.contains(UNQUOTABLE) & ~pl.col("sensitive")).then(text.str.extract(SENTENCE)),
            tags=as_tags(pl.col("tags")),
        )


def fitting_categories(topics: pl.DataFrame) -> pl.Series:
    """Each topic's `category_number`, if its label names that category or a part of it. `pets` is not `cats`."""
    names = _category_names()

    def fits(label: str, category: str | None, kind: str) -> bool:
        if kind in KINDS_APART:
            return label.lower() == (category or "").lower()
        return any(name <= _stems(label) for name in names.get(category or "", ()))

    is_fit = pl.Series([fits(*row) for row in topics.select("label", "category", "item_kind").rows()], dtype=pl.Boolean)
    return topics.select(category_number=pl.when(is_fit).then(category_numbers(pl.col("category")))).to_series()


@cache
def _category_names() -> dict[str, list[frozenset[str]]]:
    def names(category: Category) -> Iterator[frozenset[str]]:
        yield from (_stems(name) - _stems("films") or _stems(name) for name in (category.name, *category.keywords))

    return {category.name: list(names(category)) for category in load_taxonomy()}


@cache
def _stems(phrase: str) -> frozenset[str]:
    """Enough of each word to match `comedies` with `comedy`, and `romances` with `romantic`."""
    return frozenset(word.removesuffix("s")[:STEM_LETTERS] for word in tokenize(phrase.lower()) if word != "the")


def as_tags(phrases: pl.Expr) -> pl.Expr:
    return phrases.list.eval(pl.element().str.to_lowercase().str.replace_all(r"[ '-]", ""))
