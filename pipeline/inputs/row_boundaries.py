"""Finds row boundaries in the middle of a text file, from the nearby bytes alone.

A line break lies inside a quoted field only if the nearest odd run of quotes before it can open a field and the
nearest one after it can close a field, since every quote in between is doubled. Any other break ends a row.
"""

import re

# The longest quoted field that is sure to be kept whole: ten times the longest text that a row may hold.
MAX_FIELD_BYTES = 1 << 20
# Line breaks to try before giving up. If all quoted values start and end with a line break, no number would be enough.
MAX_ATTEMPTS = 20
QUOTED = r' *"(?:[^"]|"")*" *'
# Spark's way, with a backslash before each inner quote. It never spans lines.
ESCAPED = r' *"(?:[^"\\\r\n]|\\[^\r\n])*" *'
QUOTES = re.compile(rb'""*')  # A literal first byte makes the search much quicker than with "+.


def provable_cut(buffer: bytes, start: int, delimiter: bytes | None) -> int | None:
    """The offset of a row start soon after `start`, or None if the quotes nearby prove none.

    The proof needs `MAX_FIELD_BYTES` more bytes in `buffer`. `delimiter` is None if line breaks are never quoted.
    """
    for _ in range(MAX_ATTEMPTS):
        if (cut := _next_line(buffer, start)) + MAX_FIELD_BYTES > len(buffer):
            return None
        if delimiter is None:
            return cut
        closing = _field_quote(buffer[cut : cut + MAX_FIELD_BYTES], delimiter)
        if closing is None or _field_quote(buffer[max(cut - MAX_FIELD_BYTES, 0) : cut][::-1], delimiter) is None:
            return cut
        start = cut + closing
    return None


def next_cut(buffer: bytes, start: int, delimiter: bytes | None) -> int | None:
    """Like `provable_cut`, but where that proves nothing, this parses `buffer`, which must begin with a row."""
    cut = provable_cut(buffer, start, delimiter)
    if cut is not None or delimiter is None or _next_line(buffer, start) + MAX_FIELD_BYTES > len(buffer):
        return cut
    mark = re.escape(delimiter)
    quoted = f"{QUOTED}|{ESCAPED}".replace(")*", ")*+").encode()  # Possessive, or `re` keeps a stack entry a byte.
    field = re.compile(rb"(?:%s|[^%s\r\n]*+)(?:%s|(\r\n?|\n))" % (quoted, mark, mark))
    position = 0
    while (match := field.match(buffer, position)) and (position := match.end()) + MAX_FIELD_BYTES <= len(buffer):
        if match[1] and position > start:
            return position
    return None


def _next_line(buffer: bytes, start: int) -> int:
    """The offset just past the first line end from `start` on, or else the buffer's length."""
    after_feed = buffer.find(b"\n", start) + 1 or len(buffer)
    return buffer.find(b"\r", start, max(after_feed - 2, 0)) + 1 or after_feed


def _field_quote(buffer: bytes, delimiter: bytes) -> int | None:
    """The offset past the first odd run of quotes, if that run can close a field (in reversed bytes, open one)."""
    for run in QUOTES.finditer(buffer):
        if len(run[0]) % 2:
            return run.end() if buffer[run.end() :].lstrip(b" ")[:1] in delimiter + b"\r\n" else None
    return None


def count_lines(buffer: bytes) -> int:
    return buffer.count(b"\n") + (buffer.count(b"\r") - buffer.count(b"\r\n") if b"\r" in buffer else 0)
