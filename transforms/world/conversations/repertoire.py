"""The tables of the chat grammar, as frames from which the planners pick rows."""

from dataclasses import dataclass
from functools import cache

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.grammar import Grammar, grammar
from personaworlds.transforms.writing.grammar.expansion import dealt

# In this order: the verbs that change go first.
_SAID_BACK = {
    "I'm": "you're",
    "I was": "you were",
    "I|me|we|us": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
}


@dataclass(frozen=True)
class Repertoire:
    grammar: Grammar
    subjects: pl.DataFrame
    """`subject`, `area`, `matter` (its name in a sentence) and `source`."""
    errands: pl.DataFrame
    """A request and its answer, by `subject`, with the two facts that the user gives along with it.
    `side_echo` is `side_say` as the assistant says it back."""
    facts: pl.DataFrame
    """Facts mentioned in passing, by `pool`."""
    horizons: pl.DataFrame
    """Ways to say `when` a matter is pursued, by `horizon`."""
    confidences: pl.DataFrame
    """What a user tells the companion, by `stage`."""
    trifles: pl.DataFrame
    """What a user tells the companion that does not last."""
    episodes: pl.DataFrame
    companions: pl.DataFrame


@cache
def load() -> Repertoire:
    words = grammar("personaworlds.transforms.world.conversations.grammar")
    tables = {
        name: table.with_columns(pl.col("^(side_)?values$").str.split("; "), row=pl.int_range(pl.len()))
        for name, table in words.tables.items()
    }
    return Repertoire(
        grammar=words,
        subjects=tables["subject"].drop("row"),
        errands=tables["errand"].select(
            "row", "subject", "kind", "^(side_)?(key|values|say)$", side_echo=_said_back(pl.col("side_say"))
        ),
        facts=tables["fact"].select("row", "pool", "key", "values", "say"),
        horizons=tables["horizon"],
        confidences=tables["confidence"].select("row", pl.col("stage").cast(pl.Int64), "key", "values", "say"),
        trifles=tables["trifle"].select("row", "key", "values", "say"),
        episodes=tables["episode"].select("row", "kind", "summary", "values"),
        companions=tables["persona"].select("row", "character", "values"),
    )


def _said_back(clause: pl.Expr) -> pl.Expr:
    for mine, yours in _SAID_BACK.items():
        clause = clause.str.replace_all(rf"\b(?:{mine})\b", yours)
    return clause


def deal_rows(
    table: pl.DataFrame, by: str, rows: pl.DataFrame, deck: pl.Expr, deal: pl.Expr, group: pl.Expr | None = None
) -> pl.DataFrame:
    """For each of `rows`, a row of the table from its group `by`. One deck repeats no row until all have come."""
    table = table.sort(by, maintain_order=True)
    groups = table.with_row_index("first").group_by(by).agg(pl.col("first").min(), n=pl.len())
    hands = (
        rows.with_columns(deck=deck, deal=deal.cast(pl.Int64), group=pl.col(by) if group is None else group)
        .select("deck", "deal", "group")
        .join(groups, left_on="group", right_on=by, how="left", maintain_order="left")
    )
    first, n, deals = (hands[name].cast(pl.Int64).to_numpy() for name in ("first", "n", "deal"))
    return table[first + dealt(n, hands["deck"].to_numpy(), deals)]


def some_value(purpose: str, *keys: str, skip: int = 0) -> pl.Expr:
    """One of a table row's `values`, or the one that comes `skip` after it."""
    n = pl.col("values").list.len()
    return pl.col("values").list.get(((keyed_random.uniform_expr(purpose, *keys) * n).cast(pl.Int64) + skip) % n)


def weighted(weights: dict, purpose: str, *keys: str) -> pl.Expr:
    """One of the keys of `weights`, whose values add up to 1."""
    bounds = pl.Series(list(weights.values())).cum_sum()[:-1]
    return pl.lit(pl.Series(list(weights))).gather(
        pl.lit(bounds).search_sorted(keyed_random.uniform_expr(purpose, *keys))
    )
