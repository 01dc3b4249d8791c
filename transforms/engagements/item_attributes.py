"""Carries the owner's `categories` and `embedding` from the input's rows to the counted items."""

from collections.abc import Iterable

import polars as pl

from personaworlds.transforms.engagements.field_parsing.headers import ATTRIBUTES
from personaworlds.transforms.privacy.categories import without_contacts
from personaworlds.transforms.privacy.keys import packed_pseudonyms


def anonymize_attributes(rows: pl.DataFrame, key: bytes, names: Iterable[str]) -> pl.DataFrame:
    """A packed `item_id` and the named attributes, less contact details. One that the rows lack is null."""
    columns = (pl.col(name) if name in rows else pl.lit(None, ATTRIBUTES[name]).alias(name) for name in names)
    distinct = rows.select("object_id", *columns).unique()
    if "categories" in distinct:
        distinct = distinct.with_columns(categories=without_contacts(distinct["categories"]))
    return distinct.with_columns(item_id=packed_pseudonyms(distinct["object_id"], "item", key)).drop("object_id")


def with_attributes(items: pl.DataFrame, attributes: pl.DataFrame) -> pl.DataFrame:
    """The items, each with all its rows' categories, sorted, and the smallest of their vectors, whatever the order."""
    if "categories" in attributes:
        pairs = attributes.select("item_id", "categories").explode("categories").drop_nulls()
        categories = pairs.group_by("item_id").agg(pl.col("categories").unique().sort())
        items = items.join(categories, on="item_id", how="left", maintain_order="left")
        items = items.with_columns(pl.col("categories").fill_null([]))
    if "embedding" in attributes:
        vectors = attributes.select("item_id", "embedding").drop_nulls()
        several = pl.col("item_id").is_duplicated()
        smallest = vectors.filter(several).sort("embedding").unique("item_id", keep="first")
        vectors = pl.concat([vectors.filter(~several), smallest])
        items = items.join(vectors, on="item_id", how="left", maintain_order="left")
    return items
