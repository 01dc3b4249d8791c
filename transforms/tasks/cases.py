"""How a type of task is declared, and the parts from which its cases are put together.

A case is a row with `user`, `case` (a key that the two of a pair share), `asked_at`, `seen`, and any of `COLUMNS`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape, Variant
from personaworlds.transforms import keyed_random

if TYPE_CHECKING:
    from personaworlds.transforms.tasks.tastes import Tastes

SLOTS = ("topic", "contact", "city", "when", "matter", "quote", "domain", "casing")
TEXTS = pl.List(pl.String)
COLUMNS: dict[str, pl.DataType] = {
    "variant": pl.String(),
    # Two cases that are about the same thing are one too many.
    "about": pl.UInt64(),
    # Its latest supporting events are cited, along with `seqs`.
    "claim_id": pl.String(),
    "seqs": pl.List(pl.Int64),
    # By option. Without them, the options of a choice are to act and to hold back.
    "choices": TEXTS,
    "places": TEXTS,
    "option_item_ids": TEXTS,
    "gains": pl.List(pl.Float64),
    "must_say": TEXTS,
    "forbidden": pl.String(),
    # Where to write: a platform to post on, or a message to reply to.
    "post_on": pl.String(),
    "reply_to": pl.Int64(),
    **dict.fromkeys(SLOTS, pl.String()),
}


@dataclass(frozen=True)
class TaskType:
    """Its words are the grammar's rules that start with its name."""

    cases: Callable[["Tastes"], pl.DataFrame]
    family: Family
    shape: Shape
    needs: str
    """What a log must have for there to be any."""

    @property
    def name(self) -> str:
        return self.cases.__name__


def id_key(column: str) -> pl.Expr:
    """A key for a column of hex ids."""
    return pl.col(column).str.tail(15).str.to_integer(base=16).cast(pl.UInt64)


def pick(rows: pl.DataFrame, purpose: str, *about: str) -> pl.DataFrame:
    """One row of each case, by lot among the things that its rows are `about`."""
    lot = keyed_random.bits_expr(purpose, "case", "about", "asked_at")
    return (
        rows.with_columns(about=keyed_random.bits_expr("about", "user", *about)).sort(lot).unique("case", keep="first")
    )


def pair(
    first: pl.DataFrame, second: pl.DataFrame, variants: Sequence[str] = (Variant.ACT, Variant.HOLD)
) -> pl.DataFrame:
    """The cases that both have."""
    sides = (rows.with_columns(variant=pl.lit(str(name))) for rows, name in zip((first, second), variants, strict=True))
    both = pl.concat(sides, how="diagonal_relaxed").filter(pl.col("case").is_duplicated())
    about = pl.col("about" if "about" in both.columns else "case")
    return both.with_columns(
        about=keyed_random.bits_expr("both", about.first().over("case"), about.last().over("case"))
    )


def right_is(place: int, of: int) -> pl.Expr:
    """The gains of a choice."""
    return pl.lit([float(option == place) for option in range(of)], pl.List(pl.Float64))


def cite(*seqs: str) -> pl.Expr:
    return pl.concat_list(seqs).list.drop_nulls()


def letters(text: str | pl.Expr) -> pl.Expr:
    """A text in a form that is the same in any case and spacing, as in a hashtag."""
    return (pl.col(text) if isinstance(text, str) else text).str.to_lowercase().str.replace_all(r"[\W_]+", "")
