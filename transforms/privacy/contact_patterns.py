"""Our own regular expressions for contact details, read from `contact_patterns.toml` and applied to whole columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.text.columns import map_where

# Unicode noncharacters, which `ContactPattern.replace` uses as brackets. `contacts` strips them from its input.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
SOURCE = read_toml(__package__, "contact_patterns.toml")


@dataclass(frozen=True)
class ContactPattern:
    """An entry of `contact_patterns.toml`, which explains the fields. `hint` is a prefilter, `typed` for user text."""

    kind: str
    hint: str
    pattern: str
    unless: str | None = None
    first: bool = False
    certain: bool = False
    typed: bool = False

    def replace(self, texts: pl.Series) -> pl.Series:
        if self.unless is None:
            return texts.str.replace_all(f"(?x){self.pattern}", f"${{before}}<{self.kind}>${{after}}")
        # polars has no look-around. So harmless matches are put in brackets, and each detail becomes empty brackets.
        either = f"(?x)(?<harmless>{self.unless})|(?:{self.pattern})"
        marked = texts.str.replace_all(either, f"${{before}}{OPEN}${{harmless}}{CLOSE}${{after}}")
        return marked.str.replace_all(OPEN + CLOSE, f"<{self.kind}>").str.replace_all(f"[{OPEN}{CLOSE}]", "")


def _expand(pattern: str) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda part: f"(?:{_expand(SOURCE['parts'][part[1]])})", pattern)


PATTERNS = tuple(
    ContactPattern(**entry | {field: _expand(entry[field]) for field in ("pattern", "unless") if field in entry})
    for entry in SOURCE["patterns"]
)


def replace_patterns(texts: pl.Series, chosen: Iterable[ContactPattern]) -> pl.Series:
    for entry in chosen:
        texts = map_where(texts, texts.str.contains(entry.hint), entry.replace)
    return texts
