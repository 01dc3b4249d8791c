"""The tables of the chat grammar, as frames from which the planners pick rows."""

from dataclasses import dataclass
from functools import cache

import polars as pl

from personaworlds.transforms.random_choice import below_expr, shuffled
from personaworlds.transforms.writing.grammar import Grammar, grammar

# In this order: the verbs that change go first.
_SECOND_PERSON = {
    "I'm": "you're",
    "I was": "you were",
    "I|me|we|us": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
}


@dataclass(frozen=True)
class GrammarTables:
    grammar: Grammar
    subjects: pl.DataFrame
    """`subject`, `area`, `matter` (the subject as a noun phrase) and `source`."""
    errands: pl.DataFrame
    """Templates of a request and its answer, by `subject`, with the two facts that the user gives along with it.
    `side_echo` is `side_say` as the assistant says it back."""
    facts: pl.DataFrame
    """Facts mentioned in passing, by `pool`."""
    horizons: pl.DataFrame
    """Ways to say `when` a goal is pursued, by `horizon`."""
    confidences: pl.DataFrame
    """Lasting facts that a user tells the companion, by `stage`."""
    trifles: pl.DataFrame
    """Passing facts that a user tells the companion."""
    episodes: pl.DataFrame
    companions: pl.DataFrame


@cache
def load() -> GrammarTables:
    words = grammar("personaworlds.transforms.world.conversations.grammar")
    tables = {
        name: table.with_columns(pl.col("^(side_)?values$").str.split("; "), row=pl.int_range(pl.len()))
        for name, table in words.tables.items()
    }
    return GrammarTables(
        grammar=words,
        subjects=tables["subject"].drop("row"),
        errands=tables["errand"].select(
            "row", "subject", "kind", "^(side_)?(key|values|say)$", side_echo=_echo(pl.col("side_say"))
        ),
        facts=tables["fact"].select("row", "pool", "key", "values", "say"),
        horizons=tables["horizon"],
        confidences=tables["confidence"].select("row", pl.col("stage").cast(pl.Int64), "key", "values", "say"),
        trifles=tables["trifle"].select("row", "key", "values", "say"),
        episodes=tables["episode"].select("row", "kind", "summary", "values"),
        companions=tables["persona"].select("row", "character", "values"),
    )


def _echo(clause: pl.Expr) -> pl.Expr:
    for mine, yours in _SECOND_PERSON.items():
        clause = clause.str.replace_all(rf"\b(?:{mine})\b", yours)
    return clause


def second_person(value: pl.Expr) -> pl.Expr:
    """A fact's value as the assistant repeats it: "your aunt" for "my aunt"."""
    return value.str.replace_all(r"\bmy\b", "your").str.replace_all(r" (I|me)\b", " you")


def shuffled_rows(
    table: pl.DataFrame, by: str, rows: pl.DataFrame, key: pl.Expr, index: pl.Expr, group: pl.Expr | None = None
) -> pl.DataFrame:
    """For each of `rows`, a table row from its group `by`: the one at `index` of the shuffle that `key` selects."""
    table = table.sort(by, maintain_order=True)
    groups = table.with_row_index("first").group_by(by).agg(pl.col("first").min(), n=pl.len())
    wanted = (
        rows.with_columns(shuffle_key=key, index=index.cast(pl.Int64), group=pl.col(by) if group is None else group)
        .select("shuffle_key", "index", "group")
        .join(groups, left_on="group", right_on=by, how="left", maintain_order="left")
    )
    first, n, indices = (wanted[name].cast(pl.Int64).to_numpy() for name in ("first", "n", "index"))
    return table[first + shuffled(n, wanted["shuffle_key"].to_numpy(), indices)]


def some_value(purpose: str, *keys: str, skip: int = 0) -> pl.Expr:
    """One of a table row's `values`, or the one that comes `skip` after it."""
    n = pl.col("values").list.len()
    return pl.col("values").list.get((below_expr(n, purpose, *keys) + skip) % n)
