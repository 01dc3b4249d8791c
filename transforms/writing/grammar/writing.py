"""Words planned lines."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.grammar.expansion import Context, expand
from personaworlds.transforms.writing.grammar.syntax import SPACE, Grammar, GrammarError, Numbers, Part
from personaworlds.transforms.writing.grammar.typesetting import typeset
from personaworlds.transforms.writing.grammar.voice import TRAITS, styles

OPTIONAL = {
    "domain": pl.String,
    "scene": pl.UInt64,
    "deal": pl.Int64,
    "user_seed": pl.UInt64,
    **dict.fromkeys(TRAITS, pl.String),
    "manner": pl.String,
    "grave": pl.Boolean,
    "runs_on": pl.Boolean,
}


def write(grammar: Grammar, lines: pl.DataFrame) -> pl.Series:
    """The text of each line, which depends on that line alone.

    A line has a `rule` and a `key`, and may have any of `OPTIONAL` and a column for each slot. Lines of one
    `scene` and `deal` read the same row of each table, and successive deals different rows; an integer column
    named after a table fixes the row. A line with no voice is plain prose. An alternative that needs a null
    slot is never chosen. A line that `runs_on` has no text of its own: it opens the next line's.
    """
    if lines.is_empty():
        return pl.Series("text", dtype=pl.String)
    lines = lines.with_columns(
        (pl.col(name) if name in lines.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in (dict.fromkeys(grammar.slots, pl.String) | OPTIONAL).items()
    )
    context = _context(grammar, lines)
    key = keyed_random.bits("line", lines["key"].to_numpy())
    lasts = np.flatnonzero(~lines["runs_on"].fill_null(False).to_numpy())
    style = styles(lines.select("key", "manner", "grave", *TRAITS)[lasts])

    parts, n_parts = expand(grammar, context, np.arange(len(lines)), _rule_numbers(grammar, lines["rule"]), key)
    texts, pieces = _fill_slots(grammar, lines, parts, n_parts)
    text = typeset(texts, len(grammar.words), *_run_together(pieces, n_parts, lasts), style).str.strip_chars()

    has_stop = text.str.ends_with(".") & ~text.str.ends_with("..")
    if len(rows := np.flatnonzero(has_stop & (style["ending"] != "."))):
        text = text.scatter(rows, text[rows].str.strip_suffix(".") + style["ending"][rows])
    if len(rows := np.flatnonzero(style["with_emoji"])):
        rule = np.full(len(rows), grammar.rules["pet_emoji"])
        emoji, _ = expand(grammar, context, lasts[rows], rule, keyed_random.bits("which emoji", key[lasts[rows]]))
        text = text.scatter(rows, text[rows] + " " + grammar.words[grammar.value[emoji]])
    return text.rename("text")


def _fill_slots(grammar: Grammar, lines: pl.DataFrame, parts: Numbers, n_parts: Numbers) -> tuple[pl.Series, Numbers]:
    """The grammar's words followed by the slot values in use, and each part's place among them."""
    pieces, line = grammar.value[parts], np.repeat(np.arange(len(lines)), n_parts)
    blanks = np.flatnonzero(grammar.kind[parts] == Part.SLOT)
    slot, texts = pieces[blanks], [grammar.words]
    for number in np.flatnonzero(np.bincount(slot)):
        here = blanks[slot == number]
        values = lines[grammar.slots[number]].gather(line[here])
        if values.has_nulls():
            raise GrammarError(f"A table's row needs the slot {grammar.slots[number]}, which is null")
        pieces[here] = sum(map(len, texts)) + np.arange(len(here))
        texts.append(values)
    return pl.concat(texts, rechunk=True), pieces


def _run_together(pieces: Numbers, n_pieces: Numbers, lasts: Numbers) -> tuple[Numbers, Numbers]:
    """The pieces with a space after each line that runs on, and how many of them each text has."""
    spaces = np.ones(len(n_pieces), dtype=np.int64)
    spaces[lasts] = 0
    spaced = np.insert(pieces, np.cumsum(n_pieces)[spaces > 0], SPACE)
    return spaced, np.diff(np.cumsum(n_pieces + spaces)[lasts], prepend=0)


def _rule_numbers(grammar: Grammar, rules: pl.Series) -> Numbers:
    numbers = rules.cast(pl.String).replace_strict(grammar.rules, default=None, return_dtype=pl.Int64)
    if numbers.has_nulls():
        raise GrammarError(f"No such rule: {rules.filter(numbers.is_null())[0]}")
    return numbers.to_numpy()


def _context(grammar: Grammar, lines: pl.DataFrame) -> Context:
    tags = {tag: number for number, tag in enumerate(grammar.tags)}
    missing = np.zeros(len(lines), dtype=np.int64)
    for bit, slot in enumerate(grammar.slots):
        if lines[slot].has_nulls():
            missing |= lines[slot].is_null().to_numpy() * (1 << bit)
    domain, tone = (
        lines[name].replace_strict(tags, default=len(tags), return_dtype=pl.Int64).to_numpy()
        for name in ("domain", "tone")
    )
    return Context(
        scene=lines["scene"].fill_null(lines["key"]).to_numpy(),
        deal=lines["deal"].fill_null(0).to_numpy(),
        speaker=lines["user_seed"].fill_null(lines["key"]).to_numpy(),
        domain=domain,
        tone=tone,
        missing=missing,
        fixed_rows={
            grammar.salt[grammar.rules[f"{name}.{table.columns[0]}"]]: lines[name].fill_null(-1).to_numpy()
            for name, table in grammar.tables.items()
            if lines.schema.get(name) == pl.Int64
        },
    )
