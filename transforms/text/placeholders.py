"""The placeholders, such as `<PERSON>`, that scrubbing puts in place of personal data."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

KINDS = (
    *("ADDRESS", "BIRTH_DATE", "CARD", "COORDINATES", "EMAIL", "HANDLE", "IBAN", "ID_NUMBER", "IP", "NATIONAL_ID"),
    *("PERSON", "PHONE", "REDACTED", "SECRET", "URL"),
)
PLACEHOLDER = f"<(?:{'|'.join(KINDS)})>"
PERSON = "<PERSON>"
REDACTED = "<REDACTED>"
"""Replaces a whole text that could not be scrubbed with certainty."""


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def has_unredacted_words(text: pl.Expr) -> pl.Expr:
    """Whether a text has a letter and no placeholder, so that it can be quoted."""
    return text.str.contains(r"\p{L}") & ~text.str.contains(PLACEHOLDER)


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Puts a placeholder in place of each span. Overlapping spans merge, under the kind of the first and longest."""
    pieces, done = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span.start, -span.end, span.kind)):
        if start >= done:
            pieces += [text[done:start], f"<{kind}>"]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def count_redactions(texts: pl.Series) -> dict[str, int]:
    """How often each kind of placeholder occurs. Kinds that do not occur are left out."""
    marked = texts.filter(texts.str.contains("<", literal=True))
    found = marked.str.extract_all(PLACEHOLDER).explode().drop_nulls().str.strip_chars("<>")
    return dict(sorted(found.rename("kind").value_counts().iter_rows()))
