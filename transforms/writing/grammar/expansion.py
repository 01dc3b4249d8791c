"""Expands every line's rule at once, one level of nesting a step, until only words and slots remain."""

from dataclasses import dataclass

import numpy as np

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.grammar.syntax import Choice, Grammar, GrammarError, Numbers, Part

# Few enough that a reader notices a speaker's favourites.
PET_CHOICES = 3

# Redrawing keeps the odds even. After this many misses the alternatives are walked in turn, which must end.
REDRAWS = 8

# A stride that is a prime above any table's length visits every row before it repeats one.
STRIDES = np.array([10007, 10009, 10037, 10039, 10061, 10067, 10069, 10079, 10091, 10093, 10099, 10103, 10111])


@dataclass(frozen=True)
class Context:
    """By line, all that decides a choice."""

    scene: keyed_random.Bits
    deal: Numbers
    speaker: keyed_random.Bits
    domain: Numbers
    tone: Numbers
    missing: Numbers
    """A bit for each slot that is null."""
    fixed_rows: dict[np.uint64, Numbers]
    """By a table's salt, the row that each line must read, or -1."""


def expand(
    grammar: Grammar, context: Context, line: Numbers, rule: Numbers, key: keyed_random.Bits
) -> tuple[Numbers, Numbers]:
    """The parts that these rules come to, all words and slots, in reading order; and how many each rule gave."""
    alternative = _choose(grammar, context, line, rule, key)
    first = grammar.first_part[alternative]
    n_parts = grammar.first_part[alternative + 1] - first
    parent = np.repeat(np.arange(len(rule)), n_parts)
    place = np.arange(len(parent)) - np.repeat(np.cumsum(n_parts) - n_parts, n_parts)
    parts = first[parent] + place
    nested = grammar.kind[parts] == Part.RULE
    if not nested.any():
        return parts, n_parts
    above = parent[nested]
    inner_key = keyed_random.bits("part", key[above] + place[nested].astype(np.uint64))
    inner, n_inner = expand(grammar, context, line[above], grammar.value[parts[nested]], inner_key)
    width = np.ones(len(parts), dtype=np.int64)
    width[nested] = n_inner
    parts = np.repeat(parts, width)
    parts[np.repeat(nested, width)] = inner
    return parts, np.bincount(parent, width, len(rule)).astype(np.int64)


def _choose(grammar: Grammar, context: Context, line: Numbers, rule: Numbers, key: keyed_random.Bits) -> Numbers:
    """One alternative of each rule, or of its variant for the line's domain or else tone."""
    by_domain = grammar.variant[rule, context.domain[line]]
    rule = np.where(by_domain != rule, by_domain, grammar.variant[rule, context.tone[line]])
    first = grammar.first_alternative[rule]
    n = grammar.first_alternative[rule + 1] - first
    choice = grammar.choice[rule]
    pick = _below(n, key)

    pet = np.flatnonzero(choice == Choice.SPEAKER)
    favourite = _below(PET_CHOICES, key[pet])
    pick[pet] = keyed_random.below(n[pet], "pet", context.speaker[line[pet]], grammar.salt[rule[pet]], favourite)

    table = np.flatnonzero(choice == Choice.SCENE)
    pick[table] = _table_rows(context, line[table], grammar.salt[rule[table]], n[table])

    missing = np.where(choice == Choice.SCENE, 0, context.missing[line])
    unfit = np.flatnonzero(grammar.needs[first + pick] & missing)
    attempt = 0
    while len(unfit):
        if attempt < REDRAWS:
            pick[unfit] = keyed_random.below(n[unfit], "redraw", key[unfit], attempt)
        elif attempt < REDRAWS + n[unfit].max():
            pick[unfit] = (pick[unfit] + 1) % n[unfit]
        else:
            names = {number: name for name, number in grammar.rules.items()}
            raise GrammarError(f"Every alternative of {names.get(rule[unfit[0]], 'a [group]')} needs a null slot")
        unfit = unfit[(grammar.needs[first[unfit] + pick[unfit]] & missing[unfit]) != 0]
        attempt += 1
    return first + pick


def _table_rows(context: Context, line: Numbers, salt: keyed_random.Bits, n: Numbers) -> Numbers:
    rows = dealt(n, keyed_random.bits("deck", context.scene[line], salt), context.deal[line])
    for table, fixed in context.fixed_rows.items():
        rows = np.where((salt == table) & (fixed[line] >= 0), fixed[line], rows)
    return rows


def dealt(n: Numbers | int, deck: keyed_random.Bits, deal: Numbers) -> Numbers:
    """The card that a shuffled deck of `n` shows at each deal: none comes twice before all have come once."""
    return (_below(n, deck) + STRIDES[deck % np.uint64(len(STRIDES))] * deal) % n


def _below(n: Numbers | int, key: keyed_random.Bits) -> Numbers:
    """An integer in [0, n) from bits that are already well mixed."""
    return (key >> np.uint64(32)).astype(np.int64) * n >> 32
