"""Each user's standing facts, held as bits of `needs.BITS`."""

from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.tables.storylines import STANDING
from personaworlds.transforms.random_choice import weighted_choice
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.needs import BITS, PERSON, VALUES, bits_of_key, ruled_out_by

SKILLED_SHARE = 1 / 3


def first_facts(people: pl.DataFrame) -> pl.Series:
    """The `facts` with which each life starts. `people` has `user_seed`, `work`, `expertise` and `character`."""
    drawn = {key: weighted_choice(shares, key, people["user_seed"]) for key, shares in PERSON["standing"].items()}
    facts = people.select(*PERSON["given"], **drawn)
    facts = facts.with_columns(tenure=pl.when(household="flatmates").then(pl.lit("rents")).otherwise("tenure"))
    return facts.select(_as_bits()).to_series()


def of_rows(rows: pl.DataFrame, people: pl.DataFrame) -> pl.Series:
    """The `facts` of each row of the `standing_facts` table."""
    rows = rows.with_columns(people["character"].gather(rows["user"]))
    return rows.select(_as_bits()).to_series()


def _as_bits() -> pl.Expr:
    bits = (pl.col(key).replace_strict(_bits_by_value(key), return_dtype=pl.UInt64) for key in VALUES)
    return pl.sum_horizontal(bits).alias("facts")


def with_skills(people: pl.DataFrame, likes: pl.DataFrame) -> pl.DataFrame:
    """Makes a fan of baking a confident cook, and so on. `likes` has `user` and `category_number`."""
    facts, user = people["facts"].to_numpy().copy(), likes["user"]
    for skill in PERSON["skills"]:
        key, _, value = skill.partition("=")
        fans = user.filter(likes["category_number"].is_in(_categories_needing(skill))).to_numpy()
        facts[fans] = facts[fans] & ~np.uint64(bits_of_key(key)) | np.uint64(BITS[key, value])
    return people.with_columns(facts=facts)


@cache
def _categories_needing(skill: str) -> list[int]:
    plots = library.load().plots.filter(pl.col("source").is_null())
    needs_it = (pl.col("ruled_out") & pl.lit(ruled_out_by(skill), pl.UInt64)) > 0
    shares = plots.group_by(number=library.category_numbers(pl.col("categories").list.first())).agg(needs_it.mean())
    return shares.drop_nulls().filter(pl.col("ruled_out") >= SKILLED_SHARE)["number"].to_list()


def value_of(key: str, facts: pl.Expr) -> pl.Expr:
    values = {bit: value for value, bit in _bits_by_value(key).items()}
    return (facts & pl.lit(sum(values), pl.UInt64)).replace_strict(values, return_dtype=pl.String).alias(key)


def as_columns(facts: pl.Expr) -> list[pl.Expr]:
    return [value_of(key, facts) for key in STANDING]


def as_texts(facts: pl.Series) -> pl.Series:
    """For each set of bits, a list such as `["pet=none"]`."""
    distinct = facts.unique().sort()
    listed = [[f"{k}={value}" for (k, value), bit in BITS.items() if bits & bit and k in STANDING] for bits in distinct]
    return pl.Series(listed, dtype=pl.List(pl.String)).gather(distinct.search_sorted(facts))


def _bits_by_value(key: str) -> dict[str, int]:
    return {value: BITS[key, value] for value in VALUES[key]}
