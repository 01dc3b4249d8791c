"""Invented names, from Faker's lists for the country in which a user lives."""

from functools import cache
from importlib import import_module

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world import word_lists

# The share of people whose name is from another country.
FOREIGN_NAME_RATE = 0.12


def with_names(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Adds `first_name` and `name` to rows that have a `locale`."""
    locales = word_lists.table("countries")["locale"]
    elsewhere = locales[keyed_random.below(len(locales), "roots", rows[key].to_numpy())]
    named = rows.select(
        key,
        locale=pl.when(bernoulli(FOREIGN_NAME_RATE, "moved", key)).then(elsewhere).otherwise("locale"),
    )
    for part in ("first", "last"):
        lists = _name_lists(part)
        spans = named.join(_locale_ranges(part), on="locale", how="left", maintain_order="left")
        chosen = spans["start"].to_numpy() + keyed_random.below(spans["size"].to_numpy(), part, rows[key].to_numpy())
        named = named.with_columns(lists[part][chosen])
    return rows.with_columns(first_name=named["first"], name=named["first"] + " " + named["last"])


@cache
def _name_lists(part: str) -> pl.DataFrame:
    """Names of one capitalized word. They are sorted because some of Faker's lists come from sets."""
    lists = []
    for locale in word_lists.table("countries")["locale"].unique():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        listed = getattr(provider, f"{part}_romanized_names", None) or getattr(provider, f"{part}_names")
        lists.append(pl.DataFrame({"locale": locale, part: list(listed)}))
    return pl.concat(lists).filter(pl.col(part).str.contains(r"^\p{Lu}\p{Ll}{2,11}$")).unique().sort("locale", part)


@cache
def _locale_ranges(part: str) -> pl.DataFrame:
    return _name_lists(part).with_row_index("start").group_by("locale").agg(pl.col("start").min(), size=pl.len())
