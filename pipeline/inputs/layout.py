"""Finds a file's format, and the line and delimiter that give the columns that we know, whatever the file's name."""

import csv
import re
from dataclasses import dataclass, replace

from personaworlds.pipeline.inputs.files import FORMATS, File
from personaworlds.pipeline.inputs.json_rows import json_format
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.pipeline.inputs.text_file import TextFile, detect_encoding
from personaworlds.schemas.errors import InputError

# How far down a header is sought, below titles and export notes.
HEADER_LINES = 50


@dataclass(frozen=True)
class FileLayout:
    format: str
    """`parquet`, `csv`, or one of `json_format`'s."""
    text: TextFile
    delimiter: str = ","
    header: tuple[str, ...] = ()
    header_line: int = 0


def sniff(file: File, options: ReadOptions) -> FileLayout:
    if file.is_parquet():
        return FileLayout("parquet", TextFile(file, "utf-8"))
    if file.content is not None:
        return FileLayout("jsonl", TextFile(file, "utf-8"))
    if not (encoding := "utf-8" if file.sheet else options.settings.encoding or detect_encoding(file)):
        raise InputError(
            f"{file} is not CSV, JSON or Parquet in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or set "
            f'{options.finder.section}.encoding, such as "cp1252", "cp1251", "shift_jis" or "gb18030".'
        )
    with TextFile(file, encoding).open() as stream:
        head = stream.read(1 << 18).removeprefix("\ufeff")
    text = TextFile(file, encoding, None if re.match(r"[^\r\n]*\r+[^\r\n]", head) and not file.sheet else "\n")
    numbered = enumerate(head.split(text.newline or "\r"), start=1)
    lines = dict([(number, line) for number, line in numbered if line.strip()][:HEADER_LINES])
    form = json_format(head, [line.strip() for line in lines.values()], options)
    return FileLayout(form, text) if form else _delimited(text, lines, options)


def _delimited(text: TextFile, lines: dict[int, str], options: ReadOptions) -> FileLayout:
    given, finder = options.settings, options.finder
    marks = [given.delimiter] if given.delimiter else FORMATS["delimiters"]
    found = [FileLayout("csv", text, mark, _cells(line, mark), at) for at, line in lines.items() for mark in marks]
    known = set(finder.wanted({cell for each in found for cell in each.header}))
    best = max(found, key=lambda each: len(known & {*each.header}))
    if not given.header and len(known & {*best.header}) > 1:
        return best
    usual = tuple(FORMATS["double_colon_header"][finder.section])
    if header := given.header or (found[0].delimiter == "::" and len(found[0].header) == len(usual) and usual):
        best = min(found[: len(marks)], key=lambda each: abs(len(each.header) - len(header)))
        return replace(best, header=header, header_line=0)
    # A single known name may be just a value, so the first line with several cells is taken as the header.
    return min(found, key=lambda each: (len(each.header) < 2, each.header_line, -len(each.header)))


def _cells(line: str, mark: str) -> tuple[str, ...]:
    line = line[: csv.field_size_limit()].replace("\r", " ")
    cells = line.split("::") if mark == "::" else next(csv.reader([line], delimiter=mark, skipinitialspace=True))
    return tuple(cell.strip().lstrip("#").strip() for cell in cells)
