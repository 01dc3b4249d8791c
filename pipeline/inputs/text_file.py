"""Reads a text file, or a range of one, as blocks of whole rows in UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.row_boundaries import MAX_FIELD_BYTES, count_lines, next_cut, provable_cut
from personaworlds.schemas.errors import InputError

CHUNK_BYTES = 1 << 20
# A row this long is a broken file, and reading on would take ever more memory.
MAX_ROW_BYTES = 32 << 20
LINE_COUNT_BYTES = 8 << 20


@dataclass(frozen=True)
class TextFile:
    file: File
    compression: str | None = None
    encoding: str | None = None
    """If None, each line is read as UTF-8 if it is valid, and otherwise as Windows-1252."""

    @property
    def is_seekable(self) -> bool:
        return self.compression is None and self.encoding is None

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Decompressed bytes, in UTF-8 if the file has an encoding."""
        decoder = codecs.getincrementaldecoder(self.encoding)("replace") if self.encoding else None
        with self.file.location.open() as raw:
            raw.seek(start)
            stream = pa.CompressedInputStream(raw, self.compression) if self.compression else raw
            while chunk := stream.read(CHUNK_BYTES if end is None else min(CHUNK_BYTES, end - start)):
                start += len(chunk)
                try:
                    yield decoder.decode(chunk).encode(errors="replace") if decoder else chunk
                except UnicodeError:
                    raise InputError(f"{self.file} is not {self.encoding} text. Check input.encoding.") from None

    def row_start(self, offset: int, delimiter: bytes | None) -> int | None:
        """A row start just after `offset`, or None if none is provable. The pieces on both sides get the same one."""
        if offset == 0 or offset >= self.file.size:
            return min(offset, self.file.size)
        origin = max(offset - MAX_FIELD_BYTES, 0)
        cut = provable_cut(b"".join(self.chunks(origin, offset + 2 * MAX_FIELD_BYTES)), offset - origin, delimiter)
        return None if cut is None else origin + cut

    def blocks(self, start: int, end: int | None, size: int, delimiter: bytes | None) -> Iterator[bytes]:
        """Whole rows, about `size` bytes at a time, in which every line ends with a line feed."""
        pending: list[bytes] = []
        held = 0
        for chunk in self.chunks(start, end):
            pending.append(chunk)
            held += len(chunk)
            if held < size + MAX_FIELD_BYTES:
                continue
            text = b"".join(pending)
            while (cut := next_cut(text, size, delimiter)) is not None:
                yield normalize_text(text[:cut])
                text = text[cut:]
            pending, held = [text], len(text)
            if held - size > MAX_ROW_BYTES:
                raise InputError(f"{self.file} has a row of over {MAX_ROW_BYTES >> 20} MB. Check its line ends.")
        if held:
            yield normalize_text(b"".join(pending))

    def lines_before(self, offset: int) -> int:
        """The number of lines before `offset`. It reads them all, so it is called only when a row needs its line."""
        steps = range(0, offset, LINE_COUNT_BYTES)
        return sum(_lines_between(self.file, step, min(step + LINE_COUNT_BYTES, offset)) for step in steps)


@lru_cache(maxsize=1 << 16)
def _lines_between(file: File, start: int, end: int) -> int:
    with file.location.open() as raw:
        before = raw.read_at(1, start - 1) if start else b""
        return count_lines(before + raw.read_at(end - start, start)) - count_lines(before)


def normalize_text(block: bytes) -> bytes:
    """The block as valid UTF-8 without byte-order marks, with a line feed at the end of every line."""
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Concatenated files have a byte-order mark at each join. Searching for one byte of it first is much faster.
    if codecs.BOM_UTF8[1] in block:
        block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    if not block.isascii() and not is_utf8(block):
        lines = block.split(b"\n")
        block = b"\n".join(line if is_utf8(line) else line.decode("cp1252", "replace").encode() for line in lines)
    return block if block.endswith(b"\n") else block.removesuffix(b"\x1a") + b"\n"


def is_utf8(text: bytes) -> bool:
    try:
        pa.scalar(text, pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True
