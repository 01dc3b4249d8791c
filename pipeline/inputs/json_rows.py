"""Cuts JSON Lines and JSON arrays into rows, each with its line, for DuckDB to parse."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.pipeline.inputs.text_file import MAX_ROW, TextFile
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.json_columns import json_records
from personaworlds.transforms.engagements.field_parsing.records import Records

DECODER = json.JSONDecoder(strict=False)
NEXT = re.compile(r"[\s,\ufeff]*+(.)")
LIST = re.compile(r'"([^"\\]*)"\s*:\s*\[(?=\s*([{\]]))')
# Half of an emoji, left by a truncating export, is not valid in UTF-8.
LONE_SURROGATE = re.compile(r"\\(?<!\\\\)u[dD][89abAB]\w\w(?!\\u[dD][c-fC-F])")


def json_format(head: str, lines: list[str], options: ReadOptions) -> str | None:
    """`jsonl`, `json` for an array or a run of objects, `json_lists` for an object around its rows, or None."""
    n_objects, head = sum(bool(re.fullmatch(r'\{\s*".*\},?', line)) for line in lines), head.strip()
    if not lines or (2 * n_objects >= len(lines) > 1 and not re.search(r"^\[|[\[{]$", lines[0])):
        return "json_lists" if lines and options.settings.lists else "jsonl"
    if not re.match(r'\{\s*["}]|\[\s*[{\]]', head):
        return None
    is_row = head[0] == "[" or not LIST.search(head)
    with suppress(ValueError, RecursionError):
        first, end = DECODER.raw_decode(head)
        is_row = is_row or end < len(head) or len(options.finder.wanted(first)) > 2
    return "json" if is_row and not options.settings.lists else "json_lists"


def line_records(block: str, first: int, options: ReadOptions) -> Records:
    rows = (
        pl.Series([LONE_SURROGATE.sub("?", block) if "\\" in block else block])
        .str.split("\n")[0]
        .str.strip_chars(", \t\r")
    )
    return json_records(rows.filter(rows != ""), (rows != "").arg_true() + first, options.finder)


def array_records(text: TextFile, size: int, is_wrapped: bool, options: ReadOptions) -> Iterator[Records]:
    """Records from an array or a run of objects, or from the lists in an object."""
    chosen, finder, pending, line, depth, name = options.settings.lists, options.finder, "", 1, 0, ""
    filled: list[str] = []
    with text.open() as stream:
        while len(pending) < MAX_ROW and (chunk := stream.read(size)):
            pending, at, rows = pending + chunk, 0, []
            with suppress(ValueError, RecursionError):  # The next chunk may complete the value.
                while found := (LIST.search if is_wrapped and not depth else NEXT.match)(pending, at):
                    start, end = found.start(1), found.end()
                    if found.re is LIST:
                        depth, name, filled = 1, found[1], filled + [found[1]] * (found[2] == "{")
                    elif found[1] in "[]":
                        depth += 1 if found[1] == "[" else -1
                    elif (end := DECODER.raw_decode(pending, start)[1]) and (not name or name in (chosen or filled)):
                        row = LONE_SURROGATE.sub("?", pending[start:end])
                        rows.append((row, line + pending.count("\n", at, start), name))
                    line, at = line + pending.count("\n", at, end), end
            pending = pending[at:]
            if rows and (chosen or len(filled) < 2):
                objects, lines, names = map(pl.Series, zip(*rows, strict=True))
                records = json_records(objects, lines, finder)
                yield replace(records, columns=dict.fromkeys(finder.wanted(["list_name"]), names) | records.columns)
    if depth or not (pending.rstrip().endswith(("}", "]")) if is_wrapped else not pending.strip()):
        line += pending.removesuffix(pending.lstrip(", \t\r\n")).count("\n")
        raise InputError(f"{text.file}, line {line}: the JSON is broken or cut short. Export it again.")
    if is_wrapped and ({*filled}.isdisjoint(chosen) if chosen else len(filled) > 1):
        shown = [name for name in dict.fromkeys(filled) if not re.search(r"@|\d{3}", name)][:20]
        raise InputError(
            f"{text.file} has these lists of objects: {', '.join(shown) or 'none with a plain name'}. "
            f"Name the one or several that hold its rows in {finder.section}.lists."
        )
