"""Reads a text file, or a range of one, as blocks of whole rows in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, filterfalse

import chardet
import pyarrow as pa

from personaworlds.pipeline.inputs.files import FORMATS, File
from personaworlds.schemas.errors import InputError

CHUNK_BYTES = 1 << 20
# The longest quoted field that is sure to be kept whole: ten times the longest text that a row may hold.
MAX_FIELD_BYTES = 1 << 20
# A row this long is a broken file, and reading on would take ever more memory.
MAX_ROW_BYTES = 32 << 20
# A noncharacter stands for bytes that do not decode, until their row is counted as bad.
UNDECODABLE = "\ufdd0"
codecs.register_error("mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]
SWAP_LINE_ENDS = bytes.maketrans(b"\r\n", b"\n\r")
ROWS_WITH_PAIRED_QUOTES = re.compile(rb'(?:(?:[^"\n]++|"[^"]*+")*+\n)*+')


@dataclass(frozen=True)
class TextFile:
    file: File
    compression: str | None
    encoding: str | None
    """The one that the settings give."""
    ends_lines_with_cr: bool = False

    def raw(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        with self.file.open() as raw:
            raw.seek(start)
            stream = pa.CompressedInputStream(raw, self.compression) if self.compression else raw
            while chunk := stream.read(CHUNK_BYTES if end is None else min(CHUNK_BYTES, end - start)):
                start += len(chunk)
                yield chunk

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The text in UTF-8. ASCII needs no decoding, so the encoding is not sought until something else comes."""
        decoder = None
        for chunk in chain(self.raw(start, end), [b""]):
            if decoder or self.encoding or not _is_ascii(chunk):
                decoder = decoder or codecs.getincrementaldecoder(self.encoding or detect_encoding(self))("mark")
                chunk = decoder.decode(chunk, final=not chunk).encode()
            yield self._with_line_feeds(chunk)

    def blocks(self, start: int, end: int | None, size: int, delimiter: str | None) -> Iterator[bytes]:
        """Whole rows, about `size` bytes at a time. `delimiter` is None if no line break is quoted."""
        pending = bytearray()
        for chunk in self.chunks(start, end):
            pending += chunk
            while len(pending) > size + 2 * MAX_FIELD_BYTES and (
                cut := _row_start(pending, size, delimiter) or ROWS_WITH_PAIRED_QUOTES.match(pending).end()  # type: ignore[union-attr]
            ):
                yield _normalized(bytes(pending[:cut]))
                del pending[:cut]
            if len(pending) > size + MAX_ROW_BYTES:
                raise InputError(f"{self.file} has a row of over {MAX_ROW_BYTES >> 20} MB. Check its line ends.")
        yield _normalized(bytes(pending).removesuffix(b"\x1a").removesuffix(b"\n") + b"\n")

    def row_start(self, offset: int, delimiter: str | None) -> int | None:
        """A row start just after `offset`, or None if none is provable. The pieces on both sides get the same one."""
        if offset == 0 or offset >= self.file.size:
            return min(offset, self.file.size)
        origin = max(offset - MAX_FIELD_BYTES, 0)
        nearby = self._with_line_feeds(b"".join(self.raw(origin, offset + 2 * MAX_FIELD_BYTES)))
        return origin + cut if (cut := _row_start(nearby, offset - origin, delimiter)) else None

    def lines_before(self, offset: int) -> int:
        """The number of lines before `offset`. It reads them all, so it is called only when a row needs its line."""
        return sum(_lines(self, at, min(at + 8 * CHUNK_BYTES, offset)) for at in range(0, offset, 8 * CHUNK_BYTES))

    def _with_line_feeds(self, chunk: bytes) -> bytes:
        return chunk.translate(SWAP_LINE_ENDS) if self.ends_lines_with_cr else chunk


@lru_cache(maxsize=256)
def detect_encoding(text: TextFile) -> str:
    """The file's encoding, by the bytes around the first one that is not ASCII."""
    chunk = next(filterfalse(_is_ascii, text.raw()))
    at = next(re.finditer(rb"\A.{0,3}\0|[\x80-\xff]", chunk)).start()
    candidates = FORMATS["encodings"] + FORMATS["refused_encodings"]
    found = chardet.detect(chunk[max(at - 32, 0) : at + 32], include_encodings=candidates, compat_names=False)
    if found["encoding"] not in FORMATS["encodings"]:
        raise InputError(
            f"{text.file} is not CSV, JSON or Parquet, or is text in none of UTF-8, UTF-16 and Windows-1252. Save it "
            'as UTF-8, or set input.encoding (items.encoding for a catalogue), such as "shift_jis" or "gb18030".'
        )
    return str(found["encoding"])


def _is_ascii(chunk: bytes) -> bool:
    return chunk.isascii() and b"\0" not in chunk[:4]


@lru_cache(maxsize=1 << 16)
def _lines(text: TextFile, start: int, end: int) -> int:
    return sum(chunk.count(b"\r" if text.ends_lines_with_cr else b"\n") for chunk in text.raw(start, end))


def _row_start(text: bytes | bytearray, start: int, delimiter: str | None) -> int:
    """A row start soon after `start`, or 0. A line break is quoted only if the lone quotes around it enclose a field."""
    to_field_end = re.compile(rb'(?:[^"]++|"")*+" *[%s\r\n]' % re.escape(delimiter or "").encode()).match
    for _ in range(20):
        cut = text.find(b"\n", start, -MAX_FIELD_BYTES) + 1
        closing = to_field_end(text, cut, cut + MAX_FIELD_BYTES) if cut and delimiter else None
        if not closing or not to_field_end(text[max(cut - MAX_FIELD_BYTES, 0) : cut][::-1] + b"\n"):
            return cut
        start = closing.end() - 1
    return 0


def _normalized(block: bytes) -> bytes:
    """The block without carriage returns before line feeds, and without the byte-order marks of joined files."""
    block = block.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n") if b"\r" in block else block
    return block.replace(b"\n" + codecs.BOM_UTF8, b"\n").removeprefix(codecs.BOM_UTF8) if b"\xbb" in block else block
