"""What kind of file this is, told from its first bytes, whatever its name."""

import codecs
import csv
import re
from dataclasses import dataclass, replace
from typing import Literal

from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.objects import rows_start
from personaworlds.pipeline.inputs.text import TextFile, is_utf8, tidy
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.input import FileSettings
from personaworlds.transforms.engagements.rows.names import Naming

HEAD_BYTES = 1 << 18
# How far down a header is sought, below titles and export notes.
HEADER_LINES = 50
DELIMITERS = ",\t;|"
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd", b"BZh9": "bz2"}
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
FOREIGN = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip or zstd",
    b"SQLite format": "an SQLite database. Export the table as CSV or Parquet",
    b"PAR1": "a compressed Parquet file. Unpack it",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}


@dataclass(frozen=True)
class Dialect:
    """What the settings and the preset say about a log's or a catalogue's files."""

    naming: Naming
    settings: FileSettings
    impressions: str | None = None
    """The column that lists several `item-clicked` pairs in each row."""


@dataclass(frozen=True)
class Layout:
    format: Literal["parquet", "csv", "jsonl", "json", "empty"]
    text: TextFile
    delimiter: str = ","
    header: tuple[str, ...] = ()
    header_line: int = 0
    is_windows: bool = False


def sniff(file: File, dialect: Dialect) -> Layout:
    with file.location.open() as raw:
        magic = raw.read(4)
    if magic == b"PAR1":
        return Layout("parquet", TextFile(file))
    text = TextFile(file, next((name for mark, name in COMPRESSIONS.items() if magic.startswith(mark)), None))
    head = next(text.chunks(), b"")[:HEAD_BYTES]
    for mark, what in FOREIGN.items():
        if head.startswith(mark):
            raise InputError(f"{file} is {what}.")
    if encoding := dialect.settings.encoding or _wide_encoding(head):
        text = replace(text, encoding=encoding)
        head = next(text.chunks(), b"")[:HEAD_BYTES]
    if len(head) == HEAD_BYTES:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head.decode(errors="ignore").encode()
    is_windows = _is_windows(head, file, dialect.naming.section)
    return replace(_shape(tidy(head).decode(), text, dialect), is_windows=is_windows)


def _wide_encoding(head: bytes) -> str | None:
    for mark, name in MARKS.items():
        if head.startswith(mark):
            return name
    if re.match(rb"(?:[^\0]\0){4}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[^\0]){4}", head) else None


def _is_windows(head: bytes, file: File, section: str) -> bool:
    """Western text has an accent here and there. Whole words of high bytes are another script's encoding."""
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


def _shape(head: str, text: TextFile, dialect: Dialect) -> Layout:
    start = head.lstrip()
    if not start:
        return Layout("empty", text)
    if _is_json_lines(start):
        return Layout("jsonl", text)
    if re.match(r'\{\s*["}]|\[\s*[{\]]', start):
        return Layout("json", text)
    delimiters = dialect.settings.delimiter or DELIMITERS
    lines = head.split("\n", HEADER_LINES)[:HEADER_LINES]
    if header := dialect.settings.header:
        first = start.partition("\n")[0]
        return Layout("csv", text, min(delimiters, key=lambda mark: abs(first.count(mark) + 1 - len(header))), header)
    options = [
        Layout("csv", text, delimiter, _cells(line, delimiter), number)
        for number, line in enumerate(lines, start=1)
        for delimiter in delimiters
        if line.strip()
    ]
    if not options:
        raise InputError(f"{text.file} has no header in its first {HEADER_LINES} lines. Remove the blank ones.")
    known = set(dialect.naming.wanted({cell for option in options for cell in option.header}))
    best = max(options, key=lambda option: len(known.intersection(option.header)))
    if len(known.intersection(best.header)) > 1:
        return best
    # One known word proves nothing: it may be a value.
    top = next((option.header_line for option in options if len(option.header) > 1), options[0].header_line)
    return max((option for option in options if option.header_line == top), key=lambda option: len(option.header))


def _is_json_lines(head: str) -> bool:
    """Most lines are one object each, and the file is not one object around a list of rows."""
    lines = [line.strip() for line in head.split("\n", HEADER_LINES)[:HEADER_LINES] if line.strip()]
    objects = [line for line in lines if re.fullmatch(r'\{\s*".*\},?', line)]
    is_array = head.startswith("[") or lines[0].endswith(("[", "{")) or (len(lines) == 1 and rows_start(head) > 0)
    return 2 * len(objects) >= len(lines) and not is_array


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [""])
    return tuple(cell.strip().lstrip("#").strip() for cell in cells)
