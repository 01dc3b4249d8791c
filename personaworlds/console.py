"""Messages and plain-text tables for the terminal. Results go to standard output, messages to standard error."""

import re
import sys
from collections.abc import Sequence

# Control codes and direction overrides, by which a user's text could rewrite the terminal.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(message: str, end: str = "\n") -> None:
    print(message, end=end, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"WARNING: {message}")


def one_line(text: object, width: int | None = None) -> str:
    line = UNPRINTABLE.sub(" ", str(text))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table_lines(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """A line for each row, with its cells padded into columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
