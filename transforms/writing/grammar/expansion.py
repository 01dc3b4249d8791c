"""Expands every line's rule at once, one level of nesting a step, until only words and slots remain."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges
from personaworlds.transforms.random_choice import bits_below
from personaworlds.transforms.writing.grammar.parser import Grammar, GrammarError, PartKind

# An alternative that needs a null slot is redrawn, to keep the choice uniform. After this many, each is tried in turn.
REDRAWS = 8


class Expander:
    """Holds, for each line, everything that decides a choice. The lines have every column that `write` allows."""

    def __init__(self, grammar: Grammar, lines: pl.DataFrame) -> None:
        self.grammar = grammar
        self.shuffle_key = lines["shuffle_key"].fill_null(lines["key"]).to_numpy()
        tags = {tag: number for number, tag in enumerate(grammar.tags)}
        self.domain = lines["domain"].replace_strict(tags, default=len(tags), return_dtype=pl.Int64).to_numpy()
        # A bit for each slot that is null.
        self.missing = np.zeros(len(lines), dtype=np.int64)
        for bit, slot in enumerate(grammar.slots):
            if lines[slot].has_nulls():
                self.missing |= lines[slot].is_null().to_numpy() * (1 << bit)

    def expand(self, line: IntArray, rule: IntArray, key: keyed_random.Bits) -> tuple[IntArray, IntArray]:
        """The words and slots that these rules expand to, in reading order, and how many each rule gave."""
        grammar = self.grammar
        alternative = self._choose(line, rule, key)
        first, end = grammar.first_part[alternative], grammar.first_part[alternative + 1]
        parent, parts = expand_ranges(first, end)
        nested = grammar.kind[parts] == PartKind.RULE
        if not nested.any():
            return parts, end - first
        above = parent[nested]
        inner_key = keyed_random.bits("part", key[above] + (parts[nested] - first[above]).astype(np.uint64))
        inner, n_inner = self.expand(line[above], grammar.value[parts[nested]], inner_key)
        width = np.ones(len(parts), dtype=np.int64)
        width[nested] = n_inner
        parts = np.repeat(parts, width)
        parts[np.repeat(nested, width)] = inner
        return parts, np.bincount(parent, width, len(rule)).astype(np.int64)

    def _choose(self, line: IntArray, rule: IntArray, key: keyed_random.Bits) -> IntArray:
        """One alternative of each rule, or of its variant for the line's domain."""
        grammar = self.grammar
        rule = grammar.variant[rule, self.domain[line]]
        first = grammar.first_alternative[rule]
        n = grammar.first_alternative[rule + 1] - first
        is_table = grammar.is_table[rule]
        row_key = keyed_random.bits("deck", self.shuffle_key[line], grammar.salt[rule])
        pick = bits_below(n, np.where(is_table, row_key, key))

        missing = np.where(is_table, 0, self.missing[line])
        unusable = np.flatnonzero(grammar.needs[first + pick] & missing)
        attempt = 0
        while len(unusable):
            if attempt < REDRAWS:
                pick[unusable] = keyed_random.below(n[unusable], "redraw", key[unusable], attempt)
            elif attempt < REDRAWS + n[unusable].max():
                pick[unusable] = (pick[unusable] + 1) % n[unusable]
            else:
                name = {number: name for name, number in grammar.rules.items()}.get(rule[unusable[0]], "a [group]")
                raise GrammarError(f"Every alternative of {name} needs a null slot")
            unusable = unusable[(grammar.needs[first[unusable] + pick[unusable]] & missing[unusable]) != 0]
            attempt += 1
        return first + pick
