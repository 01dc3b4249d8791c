"""Splits text into words, and finds phrases in it. Tokens keep their case."""

import re
from collections.abc import Iterable
from typing import TypeVar

import polars as pl

from personaworlds.transforms.text.tags import WIDE_HASH_SIGN

Column = TypeVar("Column", pl.Expr, pl.Series)

WORD = r"\w+"
LETTERS = r"[^\W\d_]+"


def tokenize(text: str, keep_hash_signs: bool = False) -> list[str]:
    """The runs of letters, digits and underscores. With `keep_hash_signs`, a hashtag's token starts with `#`."""
    return re.findall(f"#?{WORD}", text.replace(WIDE_HASH_SIGN, "#")) if keep_hash_signs else re.findall(WORD, text)


def tokenize_expr(text: Column) -> Column:
    return text.str.extract_all(WORD)


def contains_phrase(text: str, phrase: str, any_spacing: bool = False) -> bool:
    """Whether the text has the phrase as whole words, ignoring case.

    With `any_spacing`, the words may be separated by any punctuation or by nothing, as in a hashtag.
    """
    text, phrase = text.lower(), phrase.lower()
    words = (any_spacing and tokenize(phrase)) or [phrase]
    # The substring test saves compiling a pattern for each of the many phrases that are absent.
    return words[0] in text and bool(re.search(r"(?<!\w)" + r"[\W_]*".join(map(re.escape, words)) + r"(?!\w)", text))


def phrases_in(text: str, phrases: Iterable[str], any_spacing: bool = False) -> list[str]:
    """The phrases for which `contains_phrase` holds, in their order."""
    return [phrase for phrase in phrases if contains_phrase(text, phrase, any_spacing)]
