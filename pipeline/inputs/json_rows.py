"""Reads JSON Lines and JSON arrays with DuckDB. Numbers stay text, so that a long id loses no digit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal

import polars as pl

from personaworlds.pipeline.inputs.text_file import MAX_ROW_BYTES, UNDECODABLE, TextFile
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.expressions import query
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder
from personaworlds.transforms.engagements.field_parsing.records import Records
from personaworlds.transforms.engagements.field_parsing.values import as_text

# These find where rows begin and end, so that a file is streamed and each row has its line.
STRING = r'"(?:[^"\\]++|\\.)*+"'
OBJECT = reduce(lambda inner, _: rf'\{{(?:[^{{}}"]++|{STRING}|{inner})*+\}}', range(40), "(?!)")
ELEMENT = re.compile(rf"[\s,\ufeff]*+(\[|\]|{OBJECT}|{STRING}|[\w.+-]++(?=[\s,\]]))")
LIST = re.compile(r'"([^"\\]*)"\s*:\s*\[(?=\s*([{\]]))')
# Half of an emoji, left by a truncating export, is not valid in UTF-8.
LONE_SURROGATE = re.compile(r"\\(?<!\\\\)u[dD][89abAB]\w\w(?!\\u[dD][c-fC-F])")
SCALARS = """
    SELECT list_where(value ->> '$[*]', [kind NOT IN ('OBJECT', 'ARRAY') FOR kind IN json_type(value, '$[*]')]) FROM rows
"""
# Nested objects give columns such as `user.id`, to this depth.
MAX_DEPTH = 4


def json_format(head: str, lists: Sequence[str], finder: HeaderFinder) -> Literal["jsonl", "json", "json_lists"] | None:
    """Whether a file has an object on each line, an array or a run of objects, or an object around lists of rows."""
    lines = [line.strip() for line in head.lstrip().splitlines()[:50] if line.strip()]
    n_objects, is_object = (
        sum(bool(re.fullmatch(r'\{\s*".*\},?', line)) for line in lines),
        re.match(r'\s*\{\s*["}]', head),
    )
    if is_object and (lists or any(found[2] == "{" for found in LIST.finditer(head))):
        first = ELEMENT.match(head)
        is_row = first and (head[first.end() :].strip() or len(_records([first[1]], [1], finder).columns) > 2)
        if lists or not (is_row or (n_objects > 1 and "[" not in lines[0][-1:] and "{" not in lines[0][-1:])):
            return "json_lists"
    if not lines or (2 * n_objects >= len(lines) > 1 and lines[0][0] != "[" and lines[0][-1] not in "[{"):
        return "jsonl"
    return "json" if is_object or re.match(r"\s*\[\s*[{\]]", head) else None


def line_records(block: bytes, first: int, finder: HeaderFinder) -> Records:
    rows = pl.Series([LONE_SURROGATE.sub("?", block.decode())]).str.split("\n")[0].str.strip_chars(", \t\r")
    return _records(rows.filter(rows != ""), (rows != "").arg_true() + first, finder)


def array_records(text: TextFile, lists: Sequence[str] | None, finder: HeaderFinder) -> Iterator[Records]:
    """Records from an array or a run of objects; or, unless `lists` is None, from those lists in an object."""
    pending, line, depth, name, filled, names = "", 1, 0, "", [], set()
    for chunk in text.chunks():
        pending, at, rows = pending + chunk.decode(), 0, []
        while found := (ELEMENT.match if depth or lists is None else LIST.search)(pending, at):
            if found.re is LIST:
                depth, name = 1, found[1]
                names.add(name)
                filled += [name] * (found[2] == "{")
            elif found[1] in "[]":
                depth += 1 if found[1] == "[" else -1
            elif not lists or name in lists:
                rows.append((LONE_SURROGATE.sub("?", found[1]), line + pending.count("\n", at, found.start(1)), name))
            line, at = line + pending.count("\n", at, found.end()), found.end()
        if len(pending := pending[at:]) > MAX_ROW_BYTES:
            break
        if rows and (lists or len(filled) < 2):
            objects, lines, in_list = zip(*rows, strict=True)
            records = _records(objects, lines, finder)
            for (object_text, broken, _), error in zip(rows, records.errors, strict=True):  # type: ignore[arg-type]
                if error == "bad_json" and object_text[0] == "{":
                    raise InputError(f"{text.file}, line {broken}: the JSON is broken. Export it again.")
            named = {column: pl.Series(in_list) for column in finder.wanted(["list_name"])}
            yield replace(records, columns=named | records.columns)
    if depth or (pending.strip() if lists is None else not pending.rstrip().endswith("}")):
        line += pending[: len(pending) - len(pending.lstrip(", \t\r\n"))].count("\n")
        raise InputError(f"{text.file}, line {line}: the JSON is broken or cut short. Export it again.")
    if names.isdisjoint(lists) if lists else len(filled) > 1:
        shown = [name for name in dict.fromkeys(filled) if not re.search(r"@|\d{3}", name)][:20]
        raise InputError(
            f"{text.file} has these lists of objects: {', '.join(shown) or 'none with a plain name'}. "
            f"Name the one or several that hold its rows in {finder.section}.lists."
        )


def _records(texts: Sequence[str] | pl.Series, lines: Sequence[int] | pl.Series, finder: HeaderFinder) -> Records:
    rows = pl.Series(texts, dtype=pl.String)
    is_object = query("SELECT starts_with(value, '{') AND json_valid(value) FROM rows", rows).to_series()
    undecodable = pl.when(rows.str.contains(UNDECODABLE, literal=True)).then(pl.lit("bad_encoding"))
    errors = pl.select(undecodable.when(~is_object).then(pl.lit("bad_json"))).to_series()
    rows = pl.select(pl.when(is_object).then(rows)).to_series()
    pointers = dict(_pointers(rows, "", "", finder))
    columns, nested, wanted = {}, {}, finder.wanted(pointers)
    paths = [pointers[name] for name in wanted]
    found = query("SELECT json_extract_string(value, $1), json_type(value, $1) FROM rows", rows, paths) if paths else ()
    for position, name in enumerate(wanted):
        values, kinds = (lists.list.get(position) for lists in found)
        columns[name] = _text(values, kinds)
        if kinds.is_in(["ARRAY", "OBJECT"]).any():
            nested[name] = values.to_arrow()
    return Records(columns, pl.Series(lines, dtype=pl.Int64), errors, keyed=True, nested=nested, header=(*pointers,))


def _pointers(rows: pl.Series, prefix: str, parent: str, finder: HeaderFinder) -> Iterator[tuple[str, str]]:
    """The name and JSON pointer of each key, and of the keys inside those that may hold a wanted one."""
    keys = query("SELECT DISTINCT json_keys(value, $1) FROM rows", rows, parent or "$").to_series()
    for key in keys.explode(empty_as_null=False, keep_nulls=False).unique(maintain_order=True):
        yield (name := prefix + key), (pointer := f"{parent}/{key.replace('~', '~0').replace('/', '~1')}")
        if key and prefix.count(".") < MAX_DEPTH and finder.may_hold(name):
            yield from _pointers(rows, f"{name}.", pointer, finder)


def _text(values: pl.Series, kinds: pl.Series) -> pl.Series:
    """Values as text: a list is joined, 7.0 is 7, and an object or NaN is nothing."""
    text = pl.when(kinds != "OBJECT").then(values)
    if (is_float := kinds == "DOUBLE").any():
        text = pl.when(is_float).then(values.str.replace(r"^(-?\d{1,15})\.0$|^-?[a-zA-Z]+$", "$1")).otherwise(text)
    if (is_list := kinds == "ARRAY").any():
        lists = query(SCALARS, pl.select(pl.when(is_list).then(values)).to_series())
        text = pl.when(is_list).then(as_text(lists.to_series())).otherwise(text)
    return pl.select(text).to_series()
