"""What of a real catalogue may be published: the items, tags and categories that many users share."""

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.item_attributes import with_attributes
from personaworlds.transforms.privacy.keys import keyed_numbers, pseudonyms
from personaworlds.transforms.text.tags import extract_tags, written_tags
from personaworlds.transforms.topics import TopicModel, assign_topics

# The bar for each thing lies between `crowd` and this many times it, by a secret draw. At one fixed bar, whether a
# thing is published would tell whether its last user was in the log.
HIGHEST_BAR = 1.5
# A label that can be a tag. A longer one lists other topics.
SHORT_LABEL = r"^\w+( \w+)?$"


def shared(uses: pl.DataFrame, column: str, crowd: int, key: bytes) -> pl.Series:
    """The values of a text column that enough distinct `user_id`s have."""
    counts = uses.group_by(column).agg(pl.n_unique("user_id")).filter(pl.col("user_id") >= crowd)
    draw = keyed_random.uniform("bar", keyed_numbers(counts[column], f"shared {column}", key).to_numpy())
    return counts.filter(pl.col("user_id") >= pl.Series(crowd * (1 + (HIGHEST_BAR - 1) * draw)).floor())[column]


def real_items(rows: pl.DataFrame, texts: pl.DataFrame, attributes: pl.DataFrame | None, crowd: int) -> pl.DataFrame:
    """Each item with its counts and one text. `is_agreed` is false if that text may be a few users' own version."""
    users = rows.group_by("item_id", "text_key").agg(n=pl.n_unique("user_id"))
    # A text without a key is from the owner's catalogue, and so is everybody's.
    in_catalogue = pl.col("text_key").is_null()
    versions = texts.unique().join(users, on=["item_id", "text_key"], how="left")
    versions = versions.filter(in_catalogue | pl.col("n").is_not_null()).with_columns(pl.col("n").fill_null(2**32 - 1))
    best = versions.sort("item_id", -pl.col("n").cast(pl.Int64), "text").unique("item_id", keep="first")
    items = catalogue.count_items(catalogue.user_item_events(rows), best)
    agreed = best.filter(pl.col("n") >= crowd)["item_id"].implode()
    items = items.with_columns(is_agreed=pl.col("item_id").is_in(agreed) | (pl.col("text") == ""))
    return items if attributes is None else with_attributes(items, attributes.join(items, on="item_id", how="semi"))


def with_published_ids(items: pl.DataFrame, rows: pl.DataFrame, crowd: int, key: bytes) -> pl.DataFrame:
    """Adds `published_id`: a shared item's own, one for all the rare items with the same shared text, or null."""
    is_own = pl.col("item_id").is_in(shared(rows, "item_id", crowd, key).implode()) & pl.col("is_agreed")
    rare = items.filter(~is_own, pl.col("text") != "", pl.col("is_agreed") | (pl.col("n_users") < crowd))
    rare = rare.filter(pl.col("text").is_duplicated()).select("item_id", "text")
    texts = shared(rare.join(rows.select("item_id", "user_id"), on="item_id"), "text", crowd, key)
    pooled = rare.join(texts.to_frame().with_columns(pooled=pseudonyms(texts, "item", b"text:" + key)), on="text")
    items = items.join(pooled.drop("text"), on="item_id", how="left", maintain_order="left")
    return items.with_columns(published_id=pl.when(is_own).then("item_id").otherwise("pooled")).drop("pooled")


def with_ids_of(others: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Adds to other users' items the `published_id` that an attacker would take for theirs: by the id, or the text."""
    pooled = items.filter(pl.col("published_id") != pl.col("item_id")).select("text", pooled="published_id").unique()
    others = others.join(items.select("item_id", "published_id"), "item_id", "left").join(pooled, "text", "left")
    return others.with_columns(published_id=pl.coalesce("published_id", "pooled")).drop("pooled")


def with_shared_categories(items: pl.DataFrame, rows: pl.DataFrame, crowd: int, key: bytes) -> pl.DataFrame:
    if "categories" not in items:
        return items
    uses = items.select("item_id", "categories").explode("categories").drop_nulls().join(rows, on="item_id")
    allowed = shared(uses, "categories", crowd, key).implode()
    return items.with_columns(pl.col("categories").list.filter(pl.element().is_in(allowed)))


def shared_tags(items: pl.DataFrame, rows: pl.DataFrame, crowd: int, key: bytes) -> pl.DataFrame:
    """`item_id`, `tag` for the tags that many users share, each in its commonest spelling."""
    tags = written_tags(items["text"])
    tags = tags.select("tag", item_id=items["item_id"].gather(tags["row"]), lower=pl.col("tag").str.to_lowercase())
    uses = tags.join(rows.select("item_id", "user_id").unique(), on="item_id")
    uses = uses.filter(pl.col("lower").is_in(shared(uses, "lower", crowd, key).implode()))
    spellings = uses.group_by("lower", "tag").agg(n=pl.n_unique("user_id")).sort("n", "tag")
    spellings = spellings.unique("lower", keep="last").select("lower", "tag")
    return tags.select("item_id", "lower").unique().join(spellings, on="lower").drop("lower").sort("item_id", "tag")


def is_a_feed(items: pl.DataFrame) -> bool:
    """Whether most items are met by one user and have hashtags, so that new ones have to be made."""
    return 2 * len(items.filter(pl.col("text").str.contains(r"(^|\s)[#＃]\w"), n_users=1)) > len(items)


def with_topics_as_tags(items: pl.DataFrame, topics: TopicModel) -> pl.DataFrame:
    """Gives each rare item without tags a text of hashtags: the short labels of its topics."""
    labels = topics.topics.select("topic_id", "label").filter(pl.col("label").str.contains(SHORT_LABEL))
    bare = items.filter(pl.col("published_id").is_null(), pl.col("tags").list.len() == 0)
    named = assign_topics(bare, topics).join(labels, on="topic_id").sort("item_id", "label")
    texts = named.group_by("item_id").agg(text=("#" + pl.col("label")).str.join(" "))
    return items.update(texts.with_columns(tags=extract_tags(texts["text"])), on="item_id")


def publishable_items(items: pl.DataFrame, rows: pl.DataFrame, tags: pl.DataFrame) -> pl.DataFrame:
    """The shared items under their published ids, and each other item that has shared `tags`, as those alone."""
    kept = items.drop_nulls("published_id")
    events = catalogue.user_item_events(rows).join(kept.select("item_id", "published_id"), on="item_id")
    firsts = kept.unique("published_id", keep="first").with_columns(item_id="published_id")
    counted = catalogue.count_items(events.with_columns(item_id="published_id"), firsts)
    whole = counted.join(firsts.drop(counted.columns[1:]), on="item_id")
    texts = tags.group_by("item_id").agg(
        text=("#" + pl.col("tag")).str.join(" "), tags=pl.col("tag").str.to_lowercase()
    )
    reduced = items.filter(pl.col("published_id").is_null()).drop("text", "tags").join(texts, on="item_id")
    return pl.concat([whole, reduced.select(whole.columns)]).sort("item_id")
