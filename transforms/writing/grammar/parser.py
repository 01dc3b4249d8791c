r"""Parses the files of a context-free template grammar into flat arrays.

== rule                       one alternative a line
some <other_rule>, a {slot} and [this|that|]\n
== rule @food @travel         replaces `rule` for lines of those domains
== table: ask, answer         rows of fields, used as <table.ask>; lines with one shuffle key read one row
a question | its answer
  | a field may also start an indented line
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, reduce
from importlib.resources import files
from operator import and_

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import BoolArray, IntArray
from personaworlds.transforms.writing.typesetting import SPACE

_TOKEN = re.compile(r"<[\w.]+>|\{\w+\}|[\[|\]]|(?:\\.|[^\\<{\[|\]])+|.")
_ESCAPE = re.compile(r"\\(.)")
_HEADER = re.compile(r"== ([\w.]+)((?: @\w+)*)(?:: (.+))?")


class GrammarError(Exception):
    """A grammar file is malformed, or cannot word a line."""


class PartKind(IntEnum):
    WORDS = 0
    SLOT = 1
    RULE = 2


Alternative = list[tuple[PartKind, int]]


@dataclass(frozen=True)
class Grammar:
    """A parsed grammar as flat arrays: each rule is a range of alternatives, and each alternative a range of parts."""

    rules: dict[str, int]
    slots: list[str]
    words: pl.Series
    tags: list[str]
    variant: IntArray
    """By rule and tag, the rule to use in its place. The last column stands for no tag."""
    is_table: BoolArray
    salt: keyed_random.Bits
    """By rule, from its name, so that editing one rule changes no other's choices. A table's fields share one.
    Renaming a table therefore changes the output."""
    first_alternative: IntArray
    needs: IntArray
    """By alternative, a bit for each slot that it cannot do without."""
    first_part: IntArray
    kind: IntArray
    value: IntArray
    """By part, its index in `words`, `slots` or `rules`."""


@cache
def grammar(*packages: str) -> Grammar:
    """The grammar in these packages' `.txt` files."""
    paths = [path for name in packages for path in sorted(files(name).iterdir(), key=lambda path: path.name)]
    return parse("\n".join(path.read_text("utf-8") for path in paths if path.name.endswith(".txt")))


def parse(source: str) -> Grammar:
    builder = _GrammarBuilder()
    for header, lines in _sections(source):
        builder.add(header, lines)
    return builder.finish()


def _sections(source: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    source = re.sub(r"\n +\| ", " | ", re.sub(r"(?m)^#( .*)?$", "", source))
    for section in re.split(r"(?m)^(?===)", source):
        if lines := [line.strip() for line in section.splitlines() if line.strip()]:
            if not (header := _HEADER.fullmatch(lines[0])) or len(lines) == 1:
                raise GrammarError(f"Expected '== name' and its alternatives, not {lines[0]!r}")
            yield header, lines[1:]


@dataclass
class _Rule:
    alternatives: list[Alternative] = field(default_factory=list)
    is_table: bool = False
    salt: str = ""
    variants: dict[str, int] = field(default_factory=dict)


class _GrammarBuilder:
    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.rules: list[_Rule] = []
        self.slots: dict[str, int] = {}
        self.words: dict[str, int] = {" ": SPACE}
        self.rule_needs: dict[int, int] = {}

    def number(self, name: str) -> int:
        if name not in self.names:
            self.names[name] = len(self.rules)
            self.rules.append(_Rule(salt=name))
        return self.names[name]

    def add(self, header: re.Match[str], lines: list[str]) -> None:
        name, tags, fields = header.groups()
        columns = [f"{name}.{column}" for column in fields.split(", ")] if fields else [name]
        rows = [line.split(" | ") if fields else [line] for line in lines]
        if ragged := [row for row in rows if len(row) != len(columns)]:
            raise GrammarError(f"A row of {name} needs {len(columns)} fields: {ragged[0]}")
        for column, texts in zip(columns, zip(*rows, strict=True), strict=True):
            alternatives = [self.alternative(text) for text in texts]
            for tag in tags.split() or [""]:
                number = self.number(column + tag)
                rule = self.rules[number]
                rule.alternatives += alternatives
                rule.salt = name
                rule.is_table = bool(fields)
                if tag:
                    self.rules[self.number(column)].variants[tag[1:]] = number

    def alternative(self, text: str) -> Alternative:
        groups: list[list[Alternative]] = [[[]]]
        for token in _TOKEN.findall(text):
            if token == "[":
                groups.append([[]])
            elif token == "|" and len(groups) > 1:
                groups[-1].append([])
            elif token == "]" and len(groups) > 1:
                self.rules.append(_Rule(groups.pop()))
                groups[-1][-1].append((PartKind.RULE, len(self.rules) - 1))
            elif token in ("|", "]", "<", "{", "\\"):
                raise GrammarError(f"Stray {token!r} in {text!r}")
            else:
                groups[-1][-1].append(self.part(token))
        if len(groups) > 1:
            raise GrammarError(f"Unclosed '[' in {text!r}")
        return groups[0][0]

    def part(self, token: str) -> tuple[PartKind, int]:
        if token[0] == "<":
            return PartKind.RULE, self.number(token[1:-1])
        if token[0] == "{":
            return PartKind.SLOT, self.slots.setdefault(token[1:-1], len(self.slots))
        if "\\" in token:
            token = _ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else escape[1], token)
        return PartKind.WORDS, self.words.setdefault(token, len(self.words))

    def needs(self, alternative: Alternative) -> int:
        slots = 0
        for kind, value in alternative:
            if kind is PartKind.SLOT:
                slots |= 1 << value
            elif kind is PartKind.RULE:
                slots |= self.always_needs(value)
        return slots

    def always_needs(self, number: int) -> int:
        """The slots that every alternative of a rule needs."""
        if number not in self.rule_needs:
            self.rule_needs[number] = reduce(and_, map(self.needs, self.rules[number].alternatives))
        return self.rule_needs[number]

    def finish(self) -> Grammar:
        if undefined := [name for name, number in self.names.items() if not self.rules[number].alternatives]:
            raise GrammarError(f"Used, or given only as variants, but never defined: {', '.join(undefined)}")
        tags = sorted({tag for rule in self.rules for tag in rule.variants})
        variant = np.repeat(np.arange(len(self.rules))[:, None], len(tags) + 1, axis=1)
        for number, rule in enumerate(self.rules):
            for tag, other in rule.variants.items():
                variant[number, tags.index(tag)] = other
        alternatives = [alternative for rule in self.rules for alternative in rule.alternatives]
        kind, value = np.array([part for parts in alternatives for part in parts], dtype=np.int64).T
        return Grammar(
            rules=self.names,
            slots=list(self.slots),
            words=pl.Series(list(self.words), dtype=pl.String),
            tags=tags,
            variant=variant,
            is_table=np.array([rule.is_table for rule in self.rules]),
            salt=keyed_random.hash_text(pl.Series([rule.salt for rule in self.rules])),
            first_alternative=np.cumsum([0, *(len(rule.alternatives) for rule in self.rules)]),
            needs=np.array([self.needs(alternative) for alternative in alternatives], dtype=np.int64),
            first_part=np.cumsum([0, *map(len, alternatives)]),
            kind=kind.copy(),
            value=value.copy(),
        )
