"""The columns of a case, and the helpers from which the types build their cases.

A case is a task before it is worded: a row with `user`, `case` (a key that the two rows of a pair share), `asked_at`,
`cutoff` (the first seq that the agent cannot see), and any of `CASE_COLUMNS`.
"""

from collections.abc import Sequence

import polars as pl

from personaworlds.schemas.tables.tasks import Variant
from personaworlds.transforms import keyed_random

# The values that the grammar can read. `domain` selects a rule's `@variant`, and `casing` the letter case.
# `topic` is what the task is about, such as a topic's label or a search word. `matter` is any other phrase it names.
SLOTS = ("topic", "contact", "city", "when", "matter", "quote", "domain", "casing")
TEXTS = pl.List(pl.String)
CASE_COLUMNS: dict[str, pl.DataType] = {
    "variant": pl.String(),
    # Of a user's cases of one type with the same key, only one is kept.
    "dedup_key": pl.UInt64(),
    # The keys of the stories and trips that the question names. See `independence.py`.
    "subjects": pl.List(pl.UInt64),
    # The answer cites this claim's latest supporting events, along with `seqs`.
    "claim_id": pl.String(),
    "seqs": pl.List(pl.Int64),
    # Lists with an element per option. Without them, the options of a choice are to act and to hold back.
    "choices": TEXTS,
    "places": TEXTS,
    "option_item_ids": TEXTS,
    "option_topics": pl.List(pl.Int64),
    # These end the names of the grammar's rules for the prompt, and for each option.
    "rule": pl.String(),
    "option_rules": TEXTS,
    "gains": pl.List(pl.Float64),
    "must_say": TEXTS,
    "accepted": TEXTS,
    "rivals": TEXTS,
    "spare_words": pl.Int64(),
    "forbidden": pl.String(),
    # Where to write: a platform to post on, or a message to reply to.
    "post_on": pl.String(),
    "reply_to": pl.Int64(),
    **dict.fromkeys(SLOTS, pl.String()),
}


def hex_id_key(column: str) -> pl.Expr:
    """An integer key for a column of hex ids."""
    return pl.col(column).str.tail(15).str.to_integer(base=16).cast(pl.UInt64)


def pick(rows: pl.DataFrame, purpose: str, *keys: str) -> pl.DataFrame:
    """One row of each case, at random. `keys` identify what a row is about, and make its `dedup_key`."""
    draw = keyed_random.bits_expr(purpose, "case", "dedup_key", "asked_at")
    keyed = rows.with_columns(dedup_key=keyed_random.bits_expr("about", "user", *keys))
    # Several rows may be about one thing. Their other values then decide, and never the order of the rows.
    best = keyed.filter(draw == draw.min().over("case"))
    return best.sort(draw, pl.selectors.integer() | pl.selectors.string()).unique("case", keep="first")


def pair(
    first: pl.DataFrame,
    second: pl.DataFrame,
    variants: Sequence[str] = (Variant.ACT, Variant.HOLD),
    apart: bool = False,
) -> pl.DataFrame:
    """The cases that are in both frames, each as two rows with their `variant`.

    With `apart`, the two rows need not share a time.
    """
    if apart:
        first, second = map(_numbered, (first, second))
    sides = (rows.with_columns(variant=pl.lit(str(name))) for rows, name in zip((first, second), variants, strict=True))
    both = pl.concat(sides, how="diagonal_relaxed").filter(pl.col("case").is_duplicated())
    key = pl.col("dedup_key" if "dedup_key" in both.columns else "case")
    pair_key = keyed_random.bits_expr("both", key.first().over("case"), key.last().over("case"))
    return both.with_columns(dedup_key=pair_key)


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each `dedup_key`, whose `case` is now its number among those of its user."""
    distinct = rows.sort("case").filter(pl.col("dedup_key").is_first_distinct())
    return distinct.with_columns(case=keyed_random.bits_expr("nth case", "user", pl.int_range(pl.len()).over("user")))


def one_hot(right: int, n_options: int) -> pl.Expr:
    """The gains of a choice with one right option."""
    return pl.lit([float(option == right) for option in range(n_options)], pl.List(pl.Float64))


def cite(*seqs: str) -> pl.Expr:
    """The `seqs` of a case, from columns that may be null."""
    return pl.concat_list(seqs).list.drop_nulls()


def letters(text: str | pl.Expr) -> pl.Expr:
    """The text in lower case without spaces or punctuation, so that a phrase also matches its hashtag."""
    return (pl.col(text) if isinstance(text, str) else text).str.to_lowercase().str.replace_all(r"[\W_]+", "")
