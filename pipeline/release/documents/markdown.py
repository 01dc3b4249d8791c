"""Markdown tables, for the dataset card and the reference pages."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from personaworlds.schemas.table import Column, Table


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ((" ".join(cell.split()).replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def column_reference(table: Table) -> str:
    key = ", ".join(f"`{name}`" for name in table.key)
    rows = map(_column_row, table.columns)
    return f"{table.description} Key: {key}.\n\n" + markdown_table(("Column", "Type", "Meaning"), rows)


def _column_row(column: Column) -> tuple[str, str, str]:
    is_list = pa.types.is_list(column.type)
    element = column.type.value_type if is_list else column.type
    name = "timestamp" if pa.types.is_timestamp(element) else str(element)
    kind = ("list of " if is_list else "") + name + (", nullable" if column.nullable else "")
    words = ", ".join(f"`{word}`" for word in column.vocabulary)
    return f"`{column.name}`", kind, column.description + (f" One of {words}." if words else "")
