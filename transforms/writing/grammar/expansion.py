"""Expands every line's rule at once, one level of nesting a step, until only words and slots remain."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges
from personaworlds.transforms.random_choice import bits_below, shuffled
from personaworlds.transforms.writing.grammar.parser import ChosenBy, Grammar, GrammarError, PartKind

# How many alternatives of a `!habit` rule one speaker uses: few enough that a reader notices.
N_FAVOURITES = 3

# An alternative that needs a null slot is redrawn, to keep the choice uniform. After this many, each is tried in turn.
REDRAWS = 8


class Expander:
    """Holds, for each line, everything that decides a choice. The lines have every column that `write` allows."""

    def __init__(self, grammar: Grammar, lines: pl.DataFrame) -> None:
        self.grammar = grammar
        self.shuffle_key = lines["shuffle_key"].fill_null(lines["key"]).to_numpy()
        self.shuffle_index = lines["shuffle_index"].fill_null(0).to_numpy()
        self.speaker = lines["user_seed"].fill_null(lines["key"]).to_numpy()
        tags = {tag: number for number, tag in enumerate(grammar.tags)}
        self.domain = lines["domain"].replace_strict(tags, default=len(tags), return_dtype=pl.Int64).to_numpy()
        self.tone = lines["tone"].replace_strict(tags, default=len(tags), return_dtype=pl.Int64).to_numpy()
        # A bit for each slot that is null.
        self.missing = np.zeros(len(lines), dtype=np.int64)
        for bit, slot in enumerate(grammar.slots):
            if lines[slot].has_nulls():
                self.missing |= lines[slot].is_null().to_numpy() * (1 << bit)
        # By a table's salt, the row that each line must read, or -1.
        self.fixed_rows = {
            grammar.salt[grammar.rules[f"{name}.{table.columns[0]}"]]: lines[name].fill_null(-1).to_numpy()
            for name, table in grammar.tables.items()
            if lines.schema.get(name) == pl.Int64
        }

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
        """One alternative of each rule, or of its variant for the line's domain or else tone."""
        grammar = self.grammar
        by_domain = grammar.variant[rule, self.domain[line]]
        rule = np.where(by_domain != rule, by_domain, grammar.variant[rule, self.tone[line]])
        first = grammar.first_alternative[rule]
        n = grammar.first_alternative[rule + 1] - first
        choice = grammar.choice[rule]
        pick = bits_below(n, key)

        habit = np.flatnonzero(choice == ChosenBy.SPEAKER)
        favourite = bits_below(N_FAVOURITES, key[habit])
        speaker, salt = self.speaker[line[habit]], grammar.salt[rule[habit]]
        pick[habit] = keyed_random.below(n[habit], "pet", speaker, salt, favourite)

        table = np.flatnonzero(choice == ChosenBy.TABLE)
        pick[table] = self._table_rows(line[table], grammar.salt[rule[table]], n[table])

        missing = np.where(choice == ChosenBy.TABLE, 0, self.missing[line])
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

    def _table_rows(self, line: IntArray, salt: keyed_random.Bits, n: IntArray) -> IntArray:
        rows = shuffled(n, keyed_random.bits("deck", self.shuffle_key[line], salt), self.shuffle_index[line])
        for table, fixed in self.fixed_rows.items():
            rows = np.where((salt == table) & (fixed[line] >= 0), fixed[line], rows)
        return rows
