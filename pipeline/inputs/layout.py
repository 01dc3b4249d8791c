"""Detects a file's format, compression, encoding, delimiter and header from its first bytes, whatever its name."""

import csv
import re
from dataclasses import dataclass, replace
from typing import Literal

from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.json_rows import rows_start
from personaworlds.pipeline.inputs.text_file import TextFile, is_utf8, normalize_text
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.files import FileSettings
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder

HEAD_BYTES = 1 << 18
# How far down a header is sought, below titles and export notes.
HEADER_LINES = 50
DELIMITERS = ",\t;|"
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd", b"BZh9": "bz2"}
# Known by the byte-order mark or, without one, by the zero bytes of ASCII characters.
WIDE_ENCODINGS = {
    "utf-32": rb"\xff\xfe\0\0|\0\0\xfe\xff",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "utf-16-le": rb"(?:[^\0]\0){4}",
    "utf-16-be": rb"(?:\0[^\0]){4}",
}
UNSUPPORTED_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip or zstd",
    b"SQLite format": "an SQLite database. Export the table as CSV or Parquet",
    b"PAR1": "a compressed Parquet file. Unpack it",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}


@dataclass(frozen=True)
class ReadOptions:
    """What the settings and the preset say about a log's or a catalogue's files."""

    finder: HeaderFinder
    settings: FileSettings
    impressions: str | None = None
    """The column that lists several `item-clicked` pairs in each row."""


@dataclass(frozen=True)
class FileLayout:
    format: Literal["parquet", "csv", "jsonl", "json", "empty"]
    text: TextFile
    delimiter: str = ","
    header: tuple[str, ...] = ()
    header_line: int = 0
    is_cp1252: bool = False

    @property
    def delimiter_pattern(self) -> str:
        return f"\\x{{{ord(self.delimiter):x}}}"


def sniff(file: File, options: ReadOptions) -> FileLayout:
    with file.location.open() as raw:
        magic = raw.read(4)
    if magic == b"PAR1":
        return FileLayout("parquet", TextFile(file))
    text = TextFile(file, next((name for mark, name in COMPRESSIONS.items() if magic.startswith(mark)), None))
    head = next(text.chunks(), b"")[:HEAD_BYTES]
    for mark, what in UNSUPPORTED_FORMATS.items():
        if head.startswith(mark):
            raise InputError(f"{file} is {what}.")
    wide_encoding = next((name for name, pattern in WIDE_ENCODINGS.items() if re.match(pattern, head)), None)
    if encoding := options.settings.encoding or wide_encoding:
        text = replace(text, encoding=encoding)
        head = next(text.chunks(), b"")[:HEAD_BYTES]
    if len(head) == HEAD_BYTES:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head.decode(errors="ignore").encode()
    is_cp1252 = _is_cp1252(head, file, options.finder.section)
    return replace(_text_layout(normalize_text(head).decode(), text, options), is_cp1252=is_cp1252)


def _is_cp1252(head: bytes, file: File, section: str) -> bool:
    """Whether it is Windows-1252, where high bytes are scattered accents. Long runs of them mean another script."""
    if b"\0" in head[:16]:
        raise InputError(f"{file} is not CSV, TSV, JSON or Parquet. Export it as one of those.")
    if is_utf8(head):
        return False
    lines = head.splitlines()
    other = [line for line in lines if not is_utf8(line)]
    if len(other) < sum(not line.isascii() for line in lines) / 2:
        return False
    runs = [len(run) for line in other for run in re.findall(rb"[\x80-\xff]+", line)]
    if sum(run for run in runs if run > 3) > sum(runs) / 2:
        raise InputError(
            f"{file} is not UTF-8, UTF-16 or Windows-1252 text. "
            f'Save it as UTF-8, or set {section}.encoding (such as "cp1251", "shift_jis" or "gb18030").'
        )
    return True


def _text_layout(head: str, text: TextFile, options: ReadOptions) -> FileLayout:
    start = head.lstrip()
    if not start:
        return FileLayout("empty", text)
    if _is_json_lines(start):
        return FileLayout("jsonl", text)
    if re.match(r'\{\s*["}]|\[\s*[{\]]', start):
        return FileLayout("json", text)
    delimiters = options.settings.delimiter or DELIMITERS
    lines = head.split("\n", HEADER_LINES)[:HEADER_LINES]
    if header := options.settings.header:
        first = start.partition("\n")[0]
        delimiter = min(delimiters, key=lambda mark: abs(first.count(mark) + 1 - len(header)))
        return FileLayout("csv", text, delimiter, header)
    candidates = [
        FileLayout("csv", text, delimiter, _cells(line, delimiter), number)
        for number, line in enumerate(lines, start=1)
        for delimiter in delimiters
        if line.strip()
    ]
    if not candidates:
        raise InputError(f"{text.file} has no header in its first {HEADER_LINES} lines. Remove the blank ones.")
    known = set(options.finder.wanted({cell for candidate in candidates for cell in candidate.header}))
    best = max(candidates, key=lambda candidate: len(known.intersection(candidate.header)))
    if len(known.intersection(best.header)) > 1:
        return best
    # A single known name may be just a value, so the first line with several cells is taken as the header.
    top = next((candidate for candidate in candidates if len(candidate.header) > 1), candidates[0])
    on_top_line = (candidate for candidate in candidates if candidate.header_line == top.header_line)
    return max(on_top_line, key=lambda candidate: len(candidate.header))


def _is_json_lines(head: str) -> bool:
    """Most lines are one object each, and the file is not one object around a list of rows."""
    lines = [line.strip() for line in head.split("\n", HEADER_LINES)[:HEADER_LINES] if line.strip()]
    objects = [line for line in lines if re.fullmatch(r'\{\s*".*\},?', line)]
    is_array = head.startswith("[") or lines[0].endswith(("[", "{")) or (len(lines) == 1 and rows_start(head) > 0)
    return 2 * len(objects) >= len(lines) and not is_array


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [""])
    return tuple(cell.strip().lstrip("#").strip() for cell in cells)
