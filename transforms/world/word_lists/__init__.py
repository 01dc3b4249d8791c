"""The model-written lists of countries, jobs, traits, manners, accounts, calendar occasions and message scripts."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

from personaworlds.transforms import keyed_random

# A prime above the length of any list, so that stepping by it visits every choice once.
STRIDE = 7919


@cache
def listing(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def table(name: str) -> pl.DataFrame:
    return pl.read_csv(files(__package__).joinpath(f"{name}.tsv").read_bytes(), separator="\t", comment_prefix="#")


def with_choice(rows: pl.DataFrame, choices: pl.DataFrame, by: str) -> pl.DataFrame:
    """Adds to each row (`user_seed`, `nth`) a choice that has its value of `by`. Successive rows differ."""
    numbered = choices.with_columns(choice=pl.int_range(pl.len()).over(by))
    position = (keyed_random.bits_expr("deck", "user_seed") % 2**32).cast(pl.Int64) + pl.col("nth") * STRIDE
    return (
        rows.join(choices.group_by(by).agg(choice=pl.len()), on=by, how="left", maintain_order="left")
        .with_columns(choice=position % pl.col("choice"))
        .join(numbered, on=[by, "choice"], how="left", maintain_order="left")
        .drop("choice")
    )
