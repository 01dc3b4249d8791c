"""The grammar's entry point: expands planned lines and fills their slots."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.writing.grammar.expansion import Expander
from personaworlds.transforms.writing.grammar.parser import Grammar, GrammarError, PartKind
from personaworlds.transforms.writing.typesetting import typeset

OPTIONAL = {"domain": pl.String, "shuffle_key": pl.UInt64, "casing": pl.String}


def write(grammar: Grammar, lines: pl.DataFrame) -> pl.Series:
    """The text of each line, which depends on that line alone.

    A line has a `rule` and a `key`, and may have any of `OPTIONAL` and a column for each slot. Lines with the same
    `shuffle_key` read the same row of a table. An alternative that needs a null slot is never chosen.
    """
    if lines.is_empty():
        return pl.Series("text", dtype=pl.String)
    lines = lines.with_columns(
        (pl.col(name) if name in lines.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in (dict.fromkeys(grammar.slots, pl.String) | OPTIONAL).items()
    )
    expander = Expander(grammar, lines)
    key = keyed_random.bits("line", lines["key"].to_numpy())
    parts, n_parts = expander.expand(np.arange(len(lines)), _rule_numbers(grammar, lines["rule"]), key)
    texts, pieces = _fill_slots(grammar, lines, parts, np.repeat(np.arange(len(lines)), n_parts))
    styles = lines.select(lower=pl.col("casing").eq_missing("lower"), relaxed=False)
    return typeset(texts, len(grammar.words), pieces, n_parts, styles).str.strip_chars()


def _fill_slots(grammar: Grammar, lines: pl.DataFrame, parts: IntArray, line: IntArray) -> tuple[pl.Series, IntArray]:
    """The grammar's words followed by the slot values in use, and each part's index among them."""
    pieces = grammar.value[parts]
    slot_parts = np.flatnonzero(grammar.kind[parts] == PartKind.SLOT)
    slot, texts = pieces[slot_parts], [grammar.words]
    for number in np.flatnonzero(np.bincount(slot)):
        here = slot_parts[slot == number]
        values = lines[grammar.slots[number]].gather(line[here])
        if values.has_nulls():
            raise GrammarError(f"A table's row needs the slot {grammar.slots[number]}, which is null")
        pieces[here] = sum(map(len, texts)) + np.arange(len(here))
        texts.append(values)
    return pl.concat(texts, rechunk=True), pieces


def _rule_numbers(grammar: Grammar, rules: pl.Series) -> IntArray:
    numbers = rules.cast(pl.String).replace_strict(grammar.rules, default=None, return_dtype=pl.Int64)
    if numbers.has_nulls():
        raise GrammarError(f"No such rule: {rules.filter(numbers.is_null())[0]}")
    return numbers.to_numpy()
