"""Messages, which go through `logging`, and plain-text tables. The command line shows messages on standard error."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

LOG = logging.getLogger("personaworlds")
# Control codes and direction overrides, by which a user's text could rewrite the terminal.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
ERASE_LINE = "\r\x1b[K"


class Terminal(logging.Handler):
    """Prints each message, and keeps the warnings."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        self.warnings += [record.getMessage()] * is_warning
        print("WARNING: " * is_warning + record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def on_terminal() -> Iterator[None]:
    """Shows all messages on standard error, and nowhere else, for a command."""
    before = LOG.handlers, LOG.level, LOG.propagate
    LOG.handlers, LOG.propagate = [Terminal()], False
    LOG.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOG.handlers, level, LOG.propagate = before
        LOG.setLevel(level)


def say(message: str) -> None:
    LOG.info(message)


def warn(message: str) -> None:
    LOG.warning(message)


def warnings_shown() -> list[str]:
    return [warning for handler in LOG.handlers if isinstance(handler, Terminal) for warning in handler.warnings]


def has_status_line() -> bool:
    return sys.stderr.isatty() and any(isinstance(handler, Terminal) for handler in LOG.handlers)


def show_status(line: str) -> None:
    """Replaces the terminal's last line."""
    if has_status_line():
        print(ERASE_LINE + line, end="", file=sys.stderr, flush=True)


def one_line(text: object, width: int | None = None) -> str:
    line = UNPRINTABLE.sub(" ", str(text))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table_lines(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """A line for each row, with its cells padded into columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
