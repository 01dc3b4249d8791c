"""Reads the categories that name topics and flag the sensitive ones."""

import csv
import io
from dataclasses import dataclass

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.package_data import read_text
from personaworlds.schemas.tables.topics import Domain

COLUMNS = ("category", "domain", "sensitive", "keywords", "themes")
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": False}


@dataclass(frozen=True)
class Category:
    name: str
    domain: Domain
    sensitive: bool
    keywords: tuple[str, ...]
    themes: tuple[str, ...] = ()
    """Those of its keywords that name a part of it, rather than a synonym or its jargon."""

    @property
    def description(self) -> str:
        return ", ".join((self.name, *self.keywords))


Taxonomy = tuple[Category, ...]


def load_taxonomy(text: str | None = None) -> Taxonomy:
    """The categories in a TSV or CSV text, or the built-in ones."""
    if text is None:
        text = read_text(__package__, "taxonomy.tsv")
    text = text.removeprefix("\ufeff")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t" if "\t" in text.partition("\n")[0] else ",")
    categories: dict[str, Category] = {}
    try:
        header = _header(next(reader, []))
        for cells in reader:
            if not "".join(cells).strip():
                continue
            category = _category(header, cells)
            if categories.setdefault(category.name.lower(), category) is not category:
                raise ValueError(f"the category {category.name!r} is listed twice. Join the two lines")
        if not categories:
            raise ValueError("no category follows the header. Add one per line")
    except (ValueError, csv.Error) as error:
        raise InputError(f"topics.taxonomy, line {max(reader.line_num, 1)}: {error}.") from error
    return tuple(categories.values())


def _header(cells: list[str]) -> list[str]:
    header = [cell.strip().lower() for cell in cells]
    if "category" not in header or not set(header) <= set(COLUMNS) or len(set(header)) < len(header):
        raise ValueError(
            f"the header is {', '.join(header) or 'empty'}. "
            f"Name the columns from {', '.join(COLUMNS)}, parted by tabs or commas; only category is required"
        )
    return header


def _category(header: list[str], cells: list[str]) -> Category:
    if len(cells) > len(header):
        raise ValueError(f"{len(cells)} cells stand under {len(header)} columns. Put the keywords in double quotes")
    row = dict.fromkeys(COLUMNS, "") | {
        column: " ".join(cell.split()) for column, cell in zip(header, cells, strict=False)
    }
    domain, flag = row["domain"].lower() or Domain.OTHER, row["sensitive"].lower()
    if not any(character.isalnum() for character in row["category"]):
        raise ValueError("the category has no name. Give it one that reads well inside a sentence")
    if domain not in list(Domain):
        raise ValueError(f"{row['domain']!r} is no domain. Leave it empty, or use one of {', '.join(Domain)}")
    if flag not in _FLAGS:
        raise ValueError(f"sensitive is {row['sensitive']!r}. Write yes or no")
    themes = _phrases(row["themes"])
    keywords = tuple(dict.fromkeys(_phrases(row["keywords"]) + themes))
    return Category(row["category"], Domain(domain), _FLAGS[flag], keywords, themes)


def _phrases(cell: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in cell.split(",") if phrase.strip())
