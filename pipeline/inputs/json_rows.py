"""Parses JSON Lines and JSON arrays. Numbers stay text, so that a long id loses no digit."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.json

from personaworlds.pipeline.inputs.text_file import MAX_ROW_BYTES, TextFile, normalize_text
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder, fold
from personaworlds.transforms.engagements.field_parsing.records import Records
from personaworlds.transforms.engagements.field_parsing.values import as_text

DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None, strict=False
)
BETWEEN_ROWS = re.compile(r"[\s,\[]*")
WRAPPER = re.compile(r'\s*\{(?:[^\[\]]|\[[^\[\]{]*\])*?"\s*:\s*\[(?=\s*\{)')
# Nested objects give columns such as `user.id`, to this depth.
MAX_DEPTH = 4
ARROW_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def line_records(blocks: Iterable[bytes], finder: HeaderFinder) -> Iterator[Records]:
    first = 1
    for block in blocks:
        n_lines = block.count(b"\n")
        if (columns := _parse_uniform(block, n_lines, finder)) is not None:
            yield Records(columns, pl.int_range(first, first + n_lines, eager=True), keyed=True)
        else:
            lines = enumerate(block.decode().split("\n"), first)
            yield _records([(number, _parsed(line)) for number, line in lines if line.strip()], finder)
        first += n_lines


def _parse_uniform(block: bytes, n_lines: int, finder: HeaderFinder) -> dict[str, pl.Series] | None:
    """The fast path, for a block whose lines all have the flat keys and types of its first."""
    if not block.startswith(b"{") or block.count(b"}\n{") != n_lines - 1:
        return None
    try:
        first_row = json.loads(block.partition(b"\n")[0])
        schema = pa.schema({key: ARROW_TYPES[type(value)] for key, value in first_row.items()})
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block)),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (KeyError, ValueError, RecursionError):
        return None
    columns = {name: as_text(pl.Series(table[name])) for name in finder.wanted(schema.names)}
    return columns if len(table) == n_lines else None


def rows_start(head: str) -> int:
    """Where the rows begin in an export such as {"count": 2, "events": [{...}, {...}]}; otherwise 0."""
    wrapper = WRAPPER.match(head, endpos=1 << 16)
    return wrapper.end() if wrapper else 0


def _parsed(line: str) -> Any:
    try:
        return DECODER.decode(line.rstrip(", "))
    except (ValueError, RecursionError):
        return None


def array_records(text: TextFile, finder: HeaderFinder) -> Iterator[Records]:
    """Records from a JSON array, or from objects that span lines, a chunk of the file at a time."""
    pending, line, is_wrapped, is_closed = "", 1, False, True
    for index, piece in enumerate(_pieces(text)):
        pending += piece
        position, numbered = 0, []
        if index == 0:
            position = rows_start(pending)
            is_wrapped = position > 0
            is_closed = not is_wrapped and not pending.lstrip().startswith("[")
        counted = 0
        while (position := BETWEEN_ROWS.match(pending, position).end()) < len(pending):  # type: ignore[union-attr]
            if pending[position] == "]":
                position, is_closed = position + 1, True
                continue
            line, counted = line + pending.count("\n", counted, position), position
            if is_wrapped and is_closed and not re.search(r"\[\s*\{", pending[position:]):
                position = len(pending)
                break
            try:
                value, position = DECODER.raw_decode(pending, position)
            except (ValueError, RecursionError):
                break
            numbered.append((line, value))
        line, pending = line + pending.count("\n", counted, position), pending[position:]
        if numbered:
            yield _records(numbered, finder)
        if len(pending) > MAX_ROW_BYTES:
            break
    if pending.strip() or not is_closed:
        raise InputError(f"{text.file}, line {line}: the JSON is broken or cut short. Export it again.")


def first_keys(text: TextFile) -> list[str]:
    """The first object's keys, to show the user what the file offers."""
    head = next(_pieces(text))
    try:
        first = DECODER.raw_decode(head[rows_start(head) :].lstrip("[ \t\n"))[0]
    except (ValueError, RecursionError):
        return []
    return [_text(key) or "" for key in first] if isinstance(first, dict) else []


def _pieces(text: TextFile) -> Iterator[str]:
    """The file's text in chunks that end after a closing brace, so that no character or line end is split."""
    rest = b""
    for chunk in text.chunks():
        whole, brace, rest = (rest + chunk).rpartition(b"}")
        if brace:
            yield normalize_text(whole + brace).decode()[:-1]
        if len(rest) > MAX_ROW_BYTES:
            break
    yield normalize_text(rest).decode()[:-1]


def _records(numbered: list[tuple[int, Any]], finder: HeaderFinder) -> Records:
    rows = [row if isinstance(row, dict) else {} for _, row in numbered]
    errors = pl.Series([None if isinstance(row, dict) else "bad_json" for _, row in numbered], dtype=pl.String)
    lines = pl.Series([number for number, _ in numbered], dtype=pl.Int64)
    fields, named = dict(_fields(rows, "", finder)), finder.folded_names(*finder.attributes)
    lists = {name: _texts([*map(_as_json, values)]) for name, values in fields.items() if fold(name) in named}
    return Records({name: _texts(values) for name, values in fields.items()}, lines, errors, keyed=True, lists=lists)


def _fields(rows: list[dict[str, Any]], prefix: str, finder: HeaderFinder) -> Iterator[tuple[str, list[Any]]]:
    keys = {prefix + key: key for key in sorted(set(chain.from_iterable(rows)))}
    for name in finder.wanted(keys):
        yield name, [row.get(keys[name]) for row in rows]
    for name, key in keys.items():
        if prefix.count(".") < MAX_DEPTH and finder.may_hold(name):
            inner = [value if isinstance(value := row.get(key), dict) else {} for row in rows]
            yield from _fields(inner, name + ".", finder)


def _as_json(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else value


def _texts(values: list[Any]) -> pl.Series:
    if {*map(type, values)} <= {str, type(None)}:
        with suppress(UnicodeError, TypeError):
            return pl.Series(values, dtype=pl.String)
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    if isinstance(value, list):
        value = "|".join(part for part in value if isinstance(part, str)).replace("|#", " #")
    if isinstance(value, bool):
        return str(value).lower()
    # Half of an emoji, left by a truncating export, is not valid UTF-8.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None
