"""Our own regular expressions for contact details, read from `patterns/` and applied to whole columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.privacy.cues import CUES, PREFILTER, cue_pattern
from personaworlds.transforms.text.columns import map_where

# Unicode noncharacters, which `ContactPattern.replace` uses as brackets. `contacts` strips them from its input.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
REGEX_FIELDS = {"hint", "cue", "pattern", "unless"}
PARTS = read_toml(__package__, "patterns/parts.toml") | {name: cue_pattern(name) for name in CUES}
PREFILTER_PARTS = PARTS | {name: cue_pattern(name, PREFILTER) for name in CUES}


@dataclass(frozen=True)
class ContactPattern:
    """A recognizer. `patterns/parts.toml` explains the fields: `hint` is a prefilter, and `typed` is for user text."""

    kind: str
    hint: str
    pattern: str
    cue: str | None = None
    unless: str | None = None
    certain: bool = False
    typed: bool = False

    def replace(self, texts: pl.Series) -> pl.Series:
        return map_where(texts, texts.str.contains(self.cue), self._replace) if self.cue else self._replace(texts)

    def _replace(self, texts: pl.Series) -> pl.Series:
        if self.unless is None:
            return texts.str.replace_all(f"(?x){self.pattern}", f"${{before}}<{self.kind}>${{after}}")
        # polars has no look-around. So harmless matches are put in brackets, and each detail becomes empty brackets.
        either = f"(?x)(?<harmless>{self.unless})|(?:{self.pattern})"
        marked = texts.str.replace_all(either, f"${{before}}{OPEN}${{harmless}}{CLOSE}${{after}}")
        return marked.str.replace_all(OPEN + CLOSE, f"<{self.kind}>").str.replace_all(f"[{OPEN}{CLOSE}]", "")


def _expand(pattern: str, parts: dict[str, str]) -> str:
    """The pattern with each `{name}` replaced by that piece."""
    return re.sub(r"\{([a-z_]+)\}", lambda part: f"(?x:{_expand(parts[part[1]], parts)})", pattern)


def _expanded(field: str, value: Any) -> Any:
    return value if field not in REGEX_FIELDS else _expand(value, PREFILTER_PARTS if field == "cue" else PARTS)


def _read(name: str) -> tuple[ContactPattern, ...]:
    return tuple(
        ContactPattern(**{field: _expanded(field, value) for field, value in entry.items()})
        for entry in read_toml(__package__, f"patterns/{name}.toml")["patterns"]
    )


LINKS, ACCOUNTS, CUED, NUMBERS, ADDRESSES = map(_read, ("links", "accounts", "cued", "numbers", "addresses"))
PATTERNS = (*LINKS, *ACCOUNTS, *CUED, *NUMBERS, *ADDRESSES)


def replace_patterns(texts: pl.Series, chosen: Iterable[ContactPattern]) -> pl.Series:
    for entry in chosen:
        texts = map_where(texts, texts.str.contains(entry.hint), entry.replace)
    return texts
