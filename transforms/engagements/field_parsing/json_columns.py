"""Takes the wanted columns from JSON objects, with DuckDB. Numbers stay text, so that a long id loses no digit."""

from collections.abc import Iterator

import polars as pl

from personaworlds.transforms.engagements.field_parsing.expressions import query
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder
from personaworlds.transforms.engagements.field_parsing.records import UNDECODABLE, Records
from personaworlds.transforms.engagements.field_parsing.values import as_text

SCALARS = """
    SELECT list_where(value ->> '$[*]', [kind NOT IN ('OBJECT', 'ARRAY') FOR kind IN json_type(value, '$[*]')])
    FROM rows
"""
# Only a value like these reads differently by its type, which takes another pass to learn.
NEEDS_TYPE = r"^[\[{]|\.0$|(?i)^-?(nan|inf|infinity)$"
# Nested objects give columns such as `user.id`, to this depth.
MAX_DEPTH = 4


def json_records(rows: pl.Series, lines: pl.Series, finder: HeaderFinder) -> Records:
    is_object = query("SELECT starts_with(value, '{') AND json_valid(value) FROM rows", rows).to_series()
    undecodable = pl.when(rows.str.contains(UNDECODABLE, literal=True)).then(pl.lit("bad_encoding"))
    errors = pl.select(undecodable.when(~is_object).then(pl.lit("bad_json"))).to_series()
    rows = pl.select(pl.when(is_object).then(rows)).to_series()
    pointers = dict(_pointers(rows, "", "", finder))
    columns, nested, wanted = {}, {}, finder.wanted(pointers)
    paths = [pointers[name] for name in wanted]
    found = query("SELECT json_extract_string(value, $1) FROM rows", rows, paths).to_series() if paths else rows
    for position, name in enumerate(wanted):
        values = columns[name] = found.list.get(position)
        if not (is_unclear := values.str.contains(NEEDS_TYPE)).any():
            continue
        unclear = pl.select(pl.when(is_unclear).then(rows)).to_series()
        kinds = query("SELECT json_type(value, $1) FROM rows", unclear, pointers[name]).to_series().fill_null("")
        columns[name] = _text(values, kinds)
        if kinds.is_in(["ARRAY", "OBJECT"]).any():
            nested[name] = values.to_arrow()
    return Records(columns, lines.cast(pl.Int64), errors, keyed=True, nested=nested, header=(*pointers,))


def _pointers(rows: pl.Series, prefix: str, parent: str, finder: HeaderFinder) -> Iterator[tuple[str, str]]:
    """The name and JSON pointer of each key, and of the keys inside those that may hold a wanted one."""
    keys = query("SELECT DISTINCT json_keys(value, $1) FROM rows", rows, parent or "$").to_series()
    for key in keys.explode(empty_as_null=False, keep_nulls=False).unique(maintain_order=True):
        yield (name := prefix + key), (pointer := f"{parent}/{key.replace('~', '~0').replace('/', '~1')}")
        if key and prefix.count(".") < MAX_DEPTH and finder.may_hold(name):
            yield from _pointers(rows, f"{name}.", pointer, finder)


def _text(values: pl.Series, kinds: pl.Series) -> pl.Series:
    """Values as text: a list is joined, 7.0 is 7, and an object or NaN is nothing."""
    text: pl.Expr = pl.when(kinds != "OBJECT").then(values)
    if (is_float := kinds == "DOUBLE").any():
        text = pl.when(is_float).then(values.str.replace(r"^(-?\d{1,15})\.0$|^-?[a-zA-Z]+$", "$1")).otherwise(text)
    if (is_list := kinds == "ARRAY").any():
        lists = query(SCALARS, pl.select(pl.when(is_list).then(values)).to_series())
        text = pl.when(is_list).then(as_text(lists.to_series())).otherwise(text)
    return pl.select(text).to_series()
