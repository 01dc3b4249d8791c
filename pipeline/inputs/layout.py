"""Detects a file's format, compression, delimiter and header from its first bytes, whatever its name."""

import csv
import re
from dataclasses import dataclass, replace
from typing import Literal

from personaworlds.pipeline.inputs.files import FORMATS, File
from personaworlds.pipeline.inputs.json_rows import json_format
from personaworlds.pipeline.inputs.text_file import TextFile
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.files import FileSettings
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder

HEAD_BYTES = 1 << 18
# How far down a header is sought, below titles and export notes.
HEADER_LINES = 50


@dataclass(frozen=True)
class ReadOptions:
    """What the settings and the preset say about a log's or a catalogue's files."""

    finder: HeaderFinder
    settings: FileSettings
    impressions: str | None = None
    """The column that lists several `item-clicked` pairs in each row."""


@dataclass(frozen=True)
class FileLayout:
    format: Literal["parquet", "csv", "jsonl", "json", "json_lists"]
    text: TextFile
    is_seekable: bool = False
    delimiter: str = ","
    header: tuple[str, ...] = ()
    header_line: int = 0


def sniff(file: File, options: ReadOptions) -> FileLayout:
    with file.open() as raw:
        magic = raw.read(4).decode("latin-1")
    compression = next((name for mark, name in FORMATS["compressions"].items() if magic.startswith(mark)), None)
    text = TextFile(file, compression, "utf-8" if file.sheet else options.settings.encoding)
    if magic == "PAR1":
        return FileLayout("parquet", text)
    first = next(text.raw(), b"")[:HEAD_BYTES]
    for what in (what for mark, what in FORMATS["unsupported"].items() if first.startswith(mark.encode("latin-1"))):
        raise InputError(f"{file} is {what}.")
    head = next(text.chunks())[:HEAD_BYTES].decode("utf-8-sig", "ignore")
    text = replace(text, ends_lines_with_cr=not file.sheet and bool(re.match(r"[^\r\n]*\r+[^\r\n]", head)))
    lines = [line.strip("\r") for line in head.split("\r" if text.ends_lines_with_cr else "\n", HEADER_LINES)]
    layout = FileLayout("csv", text, not (compression or text.encoding or file.member or b"\0" in first))
    if form := json_format(head, options.settings.lists, options.finder):
        return replace(layout, format=form)
    return _delimited(layout, lines[:HEADER_LINES], options)


def _delimited(layout: FileLayout, lines: list[str], options: ReadOptions) -> FileLayout:
    given, finder = options.settings, options.finder
    candidates = [
        replace(layout, delimiter=delimiter, header=_cells(line, delimiter), header_line=number)
        for number, line in enumerate(lines, start=1)
        for delimiter in ([given.delimiter] if given.delimiter else FORMATS["delimiters"])
        if line.strip()
    ]
    if not candidates:
        raise InputError(f"{layout.text.file} has no header in its first {HEADER_LINES} lines. Remove the blank ones.")
    first_line = [candidate for candidate in candidates if candidate.header_line == candidates[0].header_line]
    if header := given.header:
        best = min(first_line, key=lambda candidate: abs(len(candidate.header) - len(header)))
        return replace(best, header=header, header_line=0)
    known = set(finder.wanted({cell for candidate in candidates for cell in candidate.header}))
    best = max(candidates, key=lambda candidate: len(known.intersection(candidate.header)))
    if len(known.intersection(best.header)) > 1:
        return best
    usual = tuple(FORMATS["double_colon_header"][finder.section])
    if first_line[-1].delimiter == "::" and len(first_line[-1].header) == len(usual):
        return replace(first_line[-1], header=usual, header_line=0)
    # A single known name may be just a value, so the first line with several cells is taken as the header.
    return min(candidates, key=lambda each: (len(each.header) < 2, each.header_line, -len(each.header)))


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    line = line[: csv.field_size_limit()].replace("\r", " ")
    cells = (
        line.split("::") if delimiter == "::" else next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    )
    return tuple(cell.strip().lstrip("#").strip() for cell in cells)
