"""Finds row boundaries in the middle of a text file, from the nearby bytes alone.

A line break lies inside a quoted field only if the nearest odd run of quotes before it can open a field and the
nearest one after it can close a field, since every quote in between is doubled. Any other break ends a row.
"""

import re

# The longest quoted field that is sure to be kept whole: ten times the longest text that a row may hold.
MAX_FIELD_BYTES = 1 << 20
# Quotes that stay ambiguous for this many fields in a row will stay so: every text starts and ends with a break.
ATTEMPTS = 20
QUOTED = r' *"(?:[^"]|"")*" *'
# Spark's way, with a backslash before each inner quote. It never spans lines.
ESCAPED = r' *"(?:[^"\\\r\n]|\\[^\r\n])*" *'
QUOTES = re.compile(rb'""*')  # A literal first byte makes the search much quicker than with "+.


def provable_cut(text: bytes, start: int, delimiter: bytes | None) -> int | None:
    """An early row start after `start`, with the `MAX_FIELD_BYTES` bytes that prove it also in `text`.

    `delimiter` is None for a format without quoted line breaks.
    """
    for _ in range(ATTEMPTS):
        if (cut := _next_line(text, start)) + MAX_FIELD_BYTES > len(text):
            return None
        if delimiter is None:
            return cut
        closing = _field_quote(text[cut : cut + MAX_FIELD_BYTES], delimiter)
        if closing is None or _field_quote(text[max(cut - MAX_FIELD_BYTES, 0) : cut][::-1], delimiter) is None:
            return cut
        start = cut + closing
    return None


def next_cut(text: bytes, start: int, delimiter: bytes | None) -> int | None:
    """A row start after `start` in text that begins with a row, and so can be parsed where nothing is provable."""
    cut = provable_cut(text, start, delimiter)
    if cut is not None or delimiter is None or _next_line(text, start) + MAX_FIELD_BYTES > len(text):
        return cut
    mark = re.escape(delimiter)
    quoted = f"{QUOTED}|{ESCAPED}".replace(")*", ")*+").encode()  # Possessive, or `re` keeps a stack entry a byte.
    field = re.compile(rb"(?:%s|[^%s\r\n]*+)(?:%s|(\r\n?|\n))" % (quoted, mark, mark))
    position = 0
    while (match := field.match(text, position)) and (position := match.end()) + MAX_FIELD_BYTES <= len(text):
        if match[1] and position > start:
            return position
    return None


def _next_line(text: bytes, start: int) -> int:
    """Just past the first line end from `start` on, or else the text's end."""
    after_feed = text.find(b"\n", start) + 1 or len(text)
    return text.find(b"\r", start, max(after_feed - 2, 0)) + 1 or after_feed


def _field_quote(text: bytes, delimiter: bytes) -> int | None:
    """The end of the first odd run of quotes, if it can close a field or, in reversed text, open one."""
    for run in QUOTES.finditer(text):
        if len(run[0]) % 2:
            return run.end() if text[run.end() :].lstrip(b" ")[:1] in delimiter + b"\r\n" else None
    return None


def count_lines(text: bytes) -> int:
    return text.count(b"\n") + (text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0)
