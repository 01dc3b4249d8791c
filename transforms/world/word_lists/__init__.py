"""The model-written lists of countries, jobs, traits, manners, accounts and calendar occasions."""

from functools import cache
from typing import Any

import polars as pl

from personaworlds.schemas.package_data import read_text, read_toml
from personaworlds.transforms import keyed_random
from personaworlds.transforms.frames import group_ranges

# A prime above the length of any list, so that stepping by it visits every choice once.
STRIDE = 7919


@cache
def listing(name: str) -> dict[str, Any]:
    return read_toml(__package__, f"{name}.toml")


@cache
def table(name: str) -> pl.DataFrame:
    return pl.read_csv(read_text(__package__, f"{name}.tsv").encode(), separator="\t", comment_prefix="#")


def with_choice(rows: pl.DataFrame, choices: pl.DataFrame, by: str) -> pl.DataFrame:
    """Adds to each row (`user_seed`, `nth`) a choice that has its value of `by`. Successive rows differ."""
    choices = choices.sort(by, maintain_order=True)
    first, end = group_ranges(choices[by], rows[by])
    position = (keyed_random.bits_expr("deck", "user_seed") % 2**32).cast(pl.Int64) + pl.col("nth") * STRIDE
    return rows.with_columns(choices[first + rows.select(position).to_series().to_numpy() % (end - first)])
