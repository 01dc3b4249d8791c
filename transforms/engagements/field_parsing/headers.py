"""Matches a file's headers to the standard columns, by the settings or by known aliases."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.schemas.settings.input import InputSettings, ItemsSettings
from personaworlds.schemas.vocabulary import Signal

WORDS = read_toml(__package__, "words.toml")
# An item's optional columns, which have no aliases.
ATTRIBUTES = {"categories": pl.List(pl.String), "embedding": pl.List(pl.Float32)}


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The name in lower case and without separators, so that `userId`, `User ID` and `user_id` are equal."""
    # `--set` writes a word in single quotes as `('word')`: the header of that name if there is one, else a constant.
    name = re.sub(r"^\('(.+)'\)$", r"\1", name)
    return re.sub(r"[\s_.\-\ufeff]+", "", name.casefold()) or name


def mentions(expression: str, header: str) -> bool:
    """Whether an expression may refer to this header, outside its string literals."""
    code = re.sub(r"""("[^"]*")|'[^']*'""", r"\1", expression)
    return bool(header and code) and re.search(rf"(?<!\w){re.escape(header)}(?![\w(])", code, re.IGNORECASE) is not None


def matching_headers(name: str, headers: Collection[str]) -> list[str]:
    """The headers that equal this name once folded, the exact match first."""
    return sorted((header for header in headers if fold(header) == fold(name)), key=lambda h: (h != name, h))


@dataclass(frozen=True)
class HeaderFinder:
    """The header names to look for, for each standard column of a log or a catalogue."""

    section: str
    mapped: dict[str, tuple[str, ...]]
    aliases: dict[str, list[str | list[str]]]
    where: str | None = None

    @classmethod
    def of(cls, settings: InputSettings | ItemsSettings, has_catalogue: bool = False) -> "HeaderFinder":
        mapped = {column: (to,) if isinstance(to, str) else to for column, to in settings.columns if to}
        attributes: dict[str, list[str | list[str]]] = {column: [] for column in ATTRIBUTES if column in mapped}
        if isinstance(settings, ItemsSettings):
            return cls("items", mapped, WORDS["catalogue"] | attributes)
        if settings.columns.interaction_type in list(Signal):
            mapped["interaction_type"] = (f"'{settings.columns.interaction_type}'",)
        # Beside a catalogue, a log's `text` or `title` is as likely to be a user's review as the item's text.
        aliases = WORDS["log"] | ({"object_text": ["object_text"]} if has_catalogue else {})
        return cls("input", mapped, aliases | attributes, settings.where)

    @property
    def attributes(self) -> tuple[str, ...]:
        """Those of `ATTRIBUTES` that the settings name."""
        return tuple(column for column in ATTRIBUTES if column in self.mapped)

    def is_mentioned(self, header: str) -> bool:
        """Whether any setting that may be an expression refers to this header."""
        expressions = [self.where or "", *(name for names in self.mapped.values() for name in names)]
        return any(mentions(expression, header) for expression in expressions)

    def choices(self, column: str) -> list[tuple[str, ...]]:
        """The groups of names that may hold a standard column, best first."""
        if column in self.mapped:
            return [self.mapped[column]]
        return [(alias,) if isinstance(alias, str) else tuple(alias) for alias in self.aliases[column]]

    def found(self, column: str, headers: Collection[str]) -> list[str]:
        """The file's headers for a standard column: those of the first group in `choices` that has any."""
        groups = ([h for name in group for h in matching_headers(name, headers)[:1]] for group in self.choices(column))
        return next(filter(None, groups), [])

    def folded_names(self, *columns: str) -> set[str]:
        """Every folded name that may hold these standard columns."""
        return {fold(name) for column in columns for group in self.choices(column) for name in group}

    def may_hold(self, header: str) -> bool:
        """Whether this header may hold a nested field that is wanted, as `user` holds `user.id`."""
        longer_names = self.folded_names(*self.aliases) - {fold(header)}
        return any(name.startswith(fold(header)) for name in longer_names) or self.is_mentioned(header)

    def wanted(self, headers: Iterable[str]) -> list[str]:
        """The headers to read. No other column is loaded."""
        folded_names = self.folded_names(*self.aliases)
        return [header for header in headers if fold(header) in folded_names or self.is_mentioned(header)]
