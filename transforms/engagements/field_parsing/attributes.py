"""Parses an item's optional attributes, its categories and its embedding, from lists or from lists saved as text."""

import ast
import csv
import html
import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

import polars as pl

from personaworlds.transforms.engagements.field_parsing.headers import ATTRIBUTES, WORDS
from personaworlds.transforms.engagements.field_parsing.values import as_text, is_absent

PATH_SEPARATOR = " > "
# Not the slash, which is in names such as "AC/DC".
PATH_MARKS = re.compile(r"-?>+|[›»→]")
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Far above any real category, which has to fit in a sentence; a longer one is a description in the wrong column.
MAX_CATEGORY_CHARACTERS = 1_000


def read_categories(values: pl.Series) -> pl.Series:
    """Each row's categories: empty where it has none, and null where the cell cannot be read."""
    if values.dtype.is_nested():
        return pl.Series([_categories(cell) for cell in values.to_list()], dtype=ATTRIBUTES["categories"])
    cells = as_text(values).fill_null("")
    distinct = cells.unique().sort()
    parsed = pl.Series([_categories(cell) for cell in distinct], dtype=ATTRIBUTES["categories"])
    return parsed.gather(distinct.search_sorted(cells))


def read_embeddings(values: pl.Series) -> pl.Series:
    """Each row's vector: null where it has none or only zeros, and with a NaN for anything but a finite number."""
    if not (isinstance(values.dtype, pl.List | pl.Array) and not values.dtype.inner.is_nested()):
        if values.dtype.is_nested():
            return pl.select(pl.when(values.is_not_null()).then(pl.lit([float("nan")], ATTRIBUTES["embedding"])))[:, 0]
        text = as_text(values)
        bare = text.str.replace(r"(?s)^(?:array|tensor)\((.*\]).*\)$", "$1")
        numbers = bare.str.replace_all(r"np\.float\d+", "").str.extract_all(r"""[^\s,;|\[\](){}"']+""")
        values = pl.select(pl.when(~is_absent(text)).then(numbers)).to_series()
    number = pl.element()
    vectors = values.cast(ATTRIBUTES["embedding"], strict=False)
    vectors = vectors.list.eval(pl.when(number.is_finite()).then(number).otherwise(float("nan")))
    return pl.select(pl.when(vectors.list.eval(number != 0).list.any()).then(vectors)).to_series()


def _categories(cell: Any) -> list[str] | None:
    try:
        listed = _split(cell) if isinstance(cell, str) else cell or []
        names = [_path(value) for value in (listed if isinstance(listed, list | tuple | set) else [listed])]
    except (ValueError, KeyError, RecursionError, csv.Error):
        return None
    return [name for name in names if name] if all(len(name) <= MAX_CATEGORY_CHARACTERS for name in names) else None


def _split(cell: str) -> Any:
    """The values in a cell. A comma parts them only inside brackets, as names hold commas."""
    if not re.fullmatch(r"""(?s)\[[^\[\]]*\]|\{[^{}]*\}|[\[{(][\s\[{]*["'].*[\]})]""", cell):
        if re.match(r"""\[[\s\[{]*["']""", cell):
            raise ValueError("the list is cut short")
        return re.split("[|;]", _unescaped(cell))
    with suppress(ValueError):
        return json.loads(cell) or []
    with suppress(ValueError, SyntaxError, TypeError):
        # numpy prints no commas, and Python would join the strings.
        return ast.literal_eval(re.sub(rf"""({QUOTED})(\s+(?=["']))?""", lambda at: at[1] + "," * bool(at[2]), cell))
    # Databases quote only the values that need it.
    quote = '"' if '"' in cell else "'"
    return next(csv.reader([" ".join(cell[1:-1].split())], quotechar=quote, escapechar="\\", skipinitialspace=True))


def _path(value: Any) -> str:
    """One category, with `PATH_SEPARATOR` between its levels. An inner list is a path, and a record has a `name`."""
    if isinstance(value, dict):
        return _path(value["name"])
    if isinstance(value, list | tuple):
        return PATH_SEPARATOR.join(filter(None, map(_path, value)))
    text = "" if value is None else _unescaped(str(value)).encode(errors="replace").decode()
    levels = (" ".join(level.split()) for level in PATH_MARKS.split(unicodedata.normalize("NFC", text)))
    return PATH_SEPARATOR.join(level for level in levels if level and level not in WORDS["no_text"])


def _unescaped(text: str) -> str:
    """The text with `&` for `&amp;` and the like, whose semicolon parts nothing."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
