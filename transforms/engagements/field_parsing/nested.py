"""Gives lists and objects in JSON the types that they would have in Parquet, for use in expressions."""

import json
import re
from typing import Any

import pyarrow as pa

from personaworlds.transforms.engagements.field_parsing.expressions import query_arrow

Structure = Any
"""As DuckDB describes JSON: a type's name, a list of one structure, or a dict of them. None if nothing is known."""
TYPES = {"UBIGINT": "BIGINT", "HUGEINT": "BIGINT", "JSON": "VARCHAR", "NULL": None}
VALID = "CASE WHEN json_valid(value) THEN value::JSON END"


def structure_of(values: pa.Array, known: Structure, expression: str) -> Structure:
    """What was known, widened to fit these values. It has only the keys that the expression names."""
    seen = query_arrow(f"SELECT json_group_structure({VALID}) FROM rows", values)[0][0].as_py()
    return _widened(known, json.loads(seen or "null"), expression)


def parse(values: pa.Array, known: Structure, expression: str) -> pa.ChunkedArray:
    """JSON texts as lists and structs. A key that is known, and that these rows lack, is null."""
    typed = json.dumps(_complete(structure_of(values, known, expression)))
    return query_arrow(f"SELECT json_transform({VALID}, $1) FROM rows", values, typed)[0]


def _widened(known: Structure, seen: Structure, expression: str) -> Structure:
    if isinstance(seen, dict) and isinstance(known or {}, dict):
        named = (key for key in seen if key and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", expression, re.IGNORECASE))
        return (known or {}) | {key: _widened((known or {}).get(key), seen[key], expression) for key in named}
    if isinstance(seen, list) and isinstance(known or [], list):
        return [_widened(known[0] if known else None, seen[0], expression)]
    if isinstance(seen, str) and (known is None or (known, seen) == ("BIGINT", "DOUBLE")):
        return TYPES.get(seen, seen)
    return known


def _complete(structure: Structure) -> Structure:
    if structure and isinstance(structure, dict):
        return {key: _complete(inner) for key, inner in structure.items()}
    return [_complete(structure[0])] if isinstance(structure, list) else structure or "VARCHAR"
