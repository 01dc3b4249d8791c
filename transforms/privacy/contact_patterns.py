"""Our own regular expressions for contact details, read from `contact_patterns.toml` and applied to whole columns."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import polars as pl

from personaworlds.transforms.text.columns import map_where

# Unicode sets these two aside for a program's own use. `contacts` strips them from the texts that it scrubs.
OPEN, CLOSE = "\ufdd0", "\ufdd1"


@dataclass(frozen=True)
class ContactPattern:
    """One entry of `contact_patterns.toml`, which explains the fields."""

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
        # The engine has no look-around. So both patterns are matched and bracketed, and an empty bracket marks a
        # detail.
        either = f"(?x)(?<harmless>{self.unless})|(?:{self.pattern})"
        marked = texts.str.replace_all(either, f"${{before}}{OPEN}${{harmless}}{CLOSE}${{after}}")
        return marked.str.replace_all(OPEN + CLOSE, f"<{self.kind}>").str.replace_all(f"[{OPEN}{CLOSE}]", "")


@cache
def contact_patterns() -> tuple[ContactPattern, ...]:
    source = tomllib.loads(files(__package__).joinpath("contact_patterns.toml").read_text(encoding="utf-8"))

    def expand(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda part: f"(?:{expand(source['parts'][part[1]])})", pattern)

    return tuple(
        ContactPattern(**entry | {field: expand(entry[field]) for field in ("pattern", "unless") if field in entry})
        for entry in source["patterns"]
    )


def replace_patterns(texts: pl.Series, chosen: Iterable[ContactPattern]) -> pl.Series:
    for entry in chosen:
        texts = map_where(texts, texts.str.contains(entry.hint), entry.replace)
    return texts
