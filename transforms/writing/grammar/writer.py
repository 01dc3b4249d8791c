"""The grammar's entry point: expands planned lines, fills their slots and applies the speaker's voice."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.writing.grammar.expansion import Expander
from personaworlds.transforms.writing.grammar.parser import SPACE, Grammar, GrammarError, PartKind
from personaworlds.transforms.writing.grammar.typesetting import typeset
from personaworlds.transforms.writing.grammar.voice import TRAITS, styles

OPTIONAL = {
    "domain": pl.String,
    "shuffle_key": pl.UInt64,
    "shuffle_index": pl.Int64,
    "user_seed": pl.UInt64,
    **dict.fromkeys(TRAITS, pl.String),
    "register": pl.String,
    "serious": pl.Boolean,
    "joins_next": pl.Boolean,
}


def write(grammar: Grammar, lines: pl.DataFrame) -> pl.Series:
    """The text of each line, which depends on that line alone.

    A line has a `rule` and a `key`, and may have any of `OPTIONAL` and a column for each slot. A table's rows are
    shuffled by `shuffle_key` and read at `shuffle_index`, so lines that agree in both read the same row, and successive
    indices different rows; an integer column named after a table fixes the row. A line with no voice is plain prose.
    An alternative that needs a null slot is never chosen. A line that `joins_next` opens the next line's text.
    """
    if lines.is_empty():
        return pl.Series("text", dtype=pl.String)
    lines = lines.with_columns(
        (pl.col(name) if name in lines.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in (dict.fromkeys(grammar.slots, pl.String) | OPTIONAL).items()
    )
    expander = Expander(grammar, lines)
    key = keyed_random.bits("line", lines["key"].to_numpy())
    text_ends = np.flatnonzero(~lines["joins_next"].fill_null(False).to_numpy())
    style = styles(lines.select("key", "register", "serious", *TRAITS)[text_ends])

    parts, n_parts = expander.expand(np.arange(len(lines)), _rule_numbers(grammar, lines["rule"]), key)
    texts, pieces = _fill_slots(grammar, lines, parts, np.repeat(np.arange(len(lines)), n_parts))
    text = typeset(texts, len(grammar.words), *_join_lines(pieces, n_parts, text_ends), style).str.strip_chars()

    has_stop = text.str.ends_with(".") & ~text.str.ends_with("..")
    if len(rows := np.flatnonzero(has_stop & (style["ending"] != "."))):
        text = text.scatter(rows, text[rows].str.strip_suffix(".") + style["ending"][rows])
    if len(rows := np.flatnonzero(style["with_emoji"])):
        rule = np.full(len(rows), grammar.rules["pet_emoji"])
        emoji, _ = expander.expand(text_ends[rows], rule, keyed_random.bits("which emoji", key[text_ends[rows]]))
        text = text.scatter(rows, text[rows] + " " + grammar.words[grammar.value[emoji]])
    return text.rename("text")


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


def _join_lines(pieces: IntArray, n_pieces: IntArray, text_ends: IntArray) -> tuple[IntArray, IntArray]:
    """The pieces with a space after each line that joins the next, and how many of them each text has."""
    spaces = np.ones(len(n_pieces), dtype=np.int64)
    spaces[text_ends] = 0
    spaced = np.insert(pieces, np.cumsum(n_pieces)[spaces > 0], SPACE)
    return spaced, np.diff(np.cumsum(n_pieces + spaces)[text_ends], prepend=0)


def _rule_numbers(grammar: Grammar, rules: pl.Series) -> IntArray:
    numbers = rules.cast(pl.String).replace_strict(grammar.rules, default=None, return_dtype=pl.Int64)
    if numbers.has_nulls():
        raise GrammarError(f"No such rule: {rules.filter(numbers.is_null())[0]}")
    return numbers.to_numpy()
