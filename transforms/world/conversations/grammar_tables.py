"""The tables of the chat grammar, as frames from which the planners pick rows.

The names are the grammar files' own. A fact has a `key` (what it is about), its possible `values`, and `say`: the
clause in which the user states it, such as "I have {value} friends coming over".
"""

from functools import cache

import polars as pl

from personaworlds.transforms.random_choice import below_expr, group_ranges, shuffled
from personaworlds.transforms.writing.grammar import Grammar, grammar

# Turns a user's clause into the assistant's. The order matters: "I'm" and "I was" must be replaced before "I".
_CLAUSE_PRONOUNS = {
    "I'm": "you're",
    "I was": "you were",
    "I|me|we|us": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
}


class GrammarTables:
    def __init__(self, parsed: Grammar) -> None:
        self.grammar = parsed
        lists, row = pl.col("^(side_)?values$").str.split("; "), pl.int_range(pl.len())
        tables = {name: table.with_columns(lists, row=row) for name, table in parsed.tables.items()}
        # `subject`, `area`, `matter` (the subject as a noun phrase) and `source`.
        self.subjects = tables["subject"].drop("row")
        # An errand is a template of a request and its answer, by `subject`. The user gives two facts with it: its own,
        # and a background one in the `side_` columns. `side_echo` is `side_say` as the assistant says it back.
        echo = pl.col("side_say")
        for mine, yours in _CLAUSE_PRONOUNS.items():
            echo = echo.str.replace_all(rf"\b(?:{mine})\b", yours)
        self.errands = tables["errand"].select("row", "subject", "kind", "^(side_)?(key|values|say)$", side_echo=echo)
        # Facts mentioned in passing. `pool` groups them by the occasion that they suit, such as being away.
        self.facts = tables["fact"].select("row", "pool", "key", "values", "say")
        # Ways to say `when` a goal is pursued, by `horizon`.
        self.horizons = tables["horizon"]
        # What a user tells the companion: confidences are lasting facts, by `stage`, and trifles are passing ones.
        self.confidences = tables["confidence"].select("row", pl.col("stage").cast(pl.Int64), "key", "values", "say")
        self.trifles = tables["trifle"].select("row", "key", "values", "say")
        self.episodes = tables["episode"].select("row", "kind", "summary", "values")
        self.companions = tables["persona"].select("row", "character", "values")


@cache
def load() -> GrammarTables:
    return GrammarTables(grammar("personaworlds.transforms.world.conversations.chat_wording.grammar"))


def second_person(value: pl.Expr) -> pl.Expr:
    """A fact's value as the assistant repeats it: "your aunt" for "my aunt"."""
    return value.str.replace_all(r"\bmy\b", "your").str.replace_all(r" (I|me)\b", " you")


def shuffled_rows(table: pl.DataFrame, by: str, rows: pl.DataFrame, key: pl.Expr, index: pl.Expr) -> pl.DataFrame:
    """Picks a row of `table` for each of `rows`, among those with the same value of `by`. These are shuffled by `key`
    and the one at `index` is taken, so that successive indices give different rows until all are used."""
    table = table.sort(by, maintain_order=True)
    first, end = group_ranges(table[by], rows[by])
    wanted = rows.with_columns(shuffle_key=key, index=index.cast(pl.Int64))
    return table[first + shuffled(end - first, wanted["shuffle_key"].to_numpy(), wanted["index"].to_numpy())]


def some_value(purpose: str, *keys: str, skip: int = 0) -> pl.Expr:
    """One of a table row's `values`, or the one that comes `skip` after it."""
    n = pl.col("values").list.len()
    return pl.col("values").list.get((below_expr(n, purpose, *keys) + skip) % n)
