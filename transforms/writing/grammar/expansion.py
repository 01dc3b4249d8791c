"""Expands every line's rule at once, one level of nesting a step, until only words and slots remain."""

from dataclasses import dataclass

import numpy as np

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges
from personaworlds.transforms.random_choice import bits_below, shuffled
from personaworlds.transforms.writing.grammar.parser import ChosenBy, Grammar, GrammarError, PartKind

# How many alternatives of a `!habit` rule one speaker uses: few enough that a reader notices.
N_FAVOURITES = 3

# Rejection sampling keeps the choice uniform. After this many misses the alternatives are tried in turn, which ends.
REDRAWS = 8


@dataclass(frozen=True)
class LineFeatures:
    """For each line, everything that decides a choice."""

    shuffle_key: keyed_random.Bits
    shuffle_index: IntArray
    speaker: keyed_random.Bits
    domain: IntArray
    tone: IntArray
    missing: IntArray
    """A bit for each slot that is null."""
    fixed_rows: dict[np.uint64, IntArray]
    """By a table's salt, the row that each line must read, or -1."""


def expand(
    grammar: Grammar, features: LineFeatures, line: IntArray, rule: IntArray, key: keyed_random.Bits
) -> tuple[IntArray, IntArray]:
    """The words and slots that these rules expand to, in reading order, and how many each rule gave."""
    alternative = _choose(grammar, features, line, rule, key)
    first = grammar.first_part[alternative]
    end = grammar.first_part[alternative + 1]
    parent, parts = expand_ranges(first, end)
    nested = grammar.kind[parts] == PartKind.RULE
    if not nested.any():
        return parts, end - first
    above = parent[nested]
    inner_key = keyed_random.bits("part", key[above] + (parts[nested] - first[above]).astype(np.uint64))
    inner, n_inner = expand(grammar, features, line[above], grammar.value[parts[nested]], inner_key)
    width = np.ones(len(parts), dtype=np.int64)
    width[nested] = n_inner
    parts = np.repeat(parts, width)
    parts[np.repeat(nested, width)] = inner
    return parts, np.bincount(parent, width, len(rule)).astype(np.int64)


def _choose(
    grammar: Grammar, features: LineFeatures, line: IntArray, rule: IntArray, key: keyed_random.Bits
) -> IntArray:
    """One alternative of each rule, or of its variant for the line's domain or else tone."""
    by_domain = grammar.variant[rule, features.domain[line]]
    rule = np.where(by_domain != rule, by_domain, grammar.variant[rule, features.tone[line]])
    first = grammar.first_alternative[rule]
    n = grammar.first_alternative[rule + 1] - first
    choice = grammar.choice[rule]
    pick = bits_below(n, key)

    habit = np.flatnonzero(choice == ChosenBy.SPEAKER)
    favourite = bits_below(N_FAVOURITES, key[habit])
    pick[habit] = keyed_random.below(
        n[habit], "pet", features.speaker[line[habit]], grammar.salt[rule[habit]], favourite
    )

    table = np.flatnonzero(choice == ChosenBy.TABLE)
    pick[table] = _table_rows(features, line[table], grammar.salt[rule[table]], n[table])

    missing = np.where(choice == ChosenBy.TABLE, 0, features.missing[line])
    unusable = np.flatnonzero(grammar.needs[first + pick] & missing)
    attempt = 0
    while len(unusable):
        if attempt < REDRAWS:
            pick[unusable] = keyed_random.below(n[unusable], "redraw", key[unusable], attempt)
        elif attempt < REDRAWS + n[unusable].max():
            pick[unusable] = (pick[unusable] + 1) % n[unusable]
        else:
            names = {number: name for name, number in grammar.rules.items()}
            raise GrammarError(f"Every alternative of {names.get(rule[unusable[0]], 'a [group]')} needs a null slot")
        unusable = unusable[(grammar.needs[first[unusable] + pick[unusable]] & missing[unusable]) != 0]
        attempt += 1
    return first + pick


def _table_rows(features: LineFeatures, line: IntArray, salt: keyed_random.Bits, n: IntArray) -> IntArray:
    rows = shuffled(n, keyed_random.bits("deck", features.shuffle_key[line], salt), features.shuffle_index[line])
    for table, fixed in features.fixed_rows.items():
        rows = np.where((salt == table) & (fixed[line] >= 0), fixed[line], rows)
    return rows
