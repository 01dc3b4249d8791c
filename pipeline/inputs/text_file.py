"""Reads a text file, or a range of one, as blocks of whole rows."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import chardet

from personaworlds.pipeline.inputs.files import FORMATS, File
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.records import UNDECODABLE

# The longest quoted field that is sure to be kept whole: ten times the longest text that a row may hold.
MAX_FIELD = 1 << 20
# A row this long is a broken file, and reading on would take ever more memory.
MAX_ROW = 32 << 20
codecs.register_error("mark", lambda error: (UNDECODABLE, error.end))
# The first run of bytes that are not ASCII, so that a damaged byte further on spoils only its own row.
ENCODING_SAMPLE = re.compile(rb"(?s)(.{,15}\0.{,64})|[\0-\x7f]*+([\x80-\xff]*)")
ROWS_WITH_PAIRED_QUOTES = re.compile(r'(?:(?:[^"\n]++|"[^"]*+")*+\n)*+')


@lru_cache(maxsize=256)
def detect_encoding(file: File) -> str | None:
    sample = b"".join(ENCODING_SAMPLE.match(file.head(8 << 20)).groups(b""))  # type: ignore[union-attr]
    return FORMATS["encodings"].get(chardet.detect(sample, **FORMATS["chardet"])["encoding"])


@dataclass(frozen=True)
class TextFile:
    file: File
    encoding: str
    newline: str | None = "\n"
    """As for `open`: None if a carriage return ends a line."""

    def open(self, start: int = 0, end: int | None = None) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.file.unpacked(start, end), self.encoding, "mark", self.newline)

    def blocks(self, start: int, end: int | None, size: int, delimiter: str | None) -> Iterator[str]:
        """Whole rows, about `size` characters at a time. `delimiter` is None if no line break is quoted."""
        with self.open(start, end) as stream:
            text = ""
            while chunk := stream.read(max(size + 2 * MAX_FIELD - len(text), size)):
                if len(text := text + chunk) >= size + 2 * MAX_FIELD:
                    cut = row_start(text, size, delimiter) or ROWS_WITH_PAIRED_QUOTES.match(text).end()  # type: ignore[union-attr]
                    yield _normalized(text[:cut])
                    if len(text := text[cut:]) > MAX_ROW:
                        raise InputError(f"{self.file} has a row of over {MAX_ROW >> 20} MB. Check its line ends.")
        yield _normalized(text.removesuffix("\x1a").removesuffix("\n") + "\n")


def row_start(text: str, start: int, delimiter: str | None) -> int:
    """A row start soon after `start`, or 0. A line break is quoted only if the quotes around it enclose a field."""
    to_field_end = re.compile(rf'(?:[^"]++|"")*+" *[{re.escape(delimiter or "")}\r\n]').match
    for _ in range(20):
        cut = text.find("\n", start, -MAX_FIELD) + 1
        closing = to_field_end(text, cut, cut + MAX_FIELD) if cut and delimiter else None
        if not closing or not to_field_end(text[max(cut - MAX_FIELD, 0) : cut][::-1] + "\n"):
            return cut
        start = closing.end() - 1
    return 0


def _normalized(block: str) -> str:
    """Without carriage returns before line feeds, and without the byte-order marks of joined files."""
    block = block.replace("\r\n", "\n").replace("\r\n", "\n") if "\r" in block else block
    return block.replace("\n\ufeff", "\n").removeprefix("\ufeff") if "\ufeff" in block else block
