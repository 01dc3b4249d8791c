"""Searches the text columns of a written table for contact details that scrubbing missed."""

from collections.abc import Iterator

import polars as pl

from personaworlds.schemas.table import Column, Table
from personaworlds.transforms.privacy.contacts import has_contact_details

# Ids are hex, which now and then is all digits and looks like a card or a phone number.
HASH = "^([0-9a-f]{16}|[0-9a-f]{20})$"


def contact_details(table: Table, frame: pl.DataFrame) -> Iterator[str]:
    """Yields the column and key of each row that holds contact details, and never the text itself."""
    for column in table.columns:
        name = column.name
        if frame.schema[name] not in (pl.String, pl.List(pl.String)) or _is_covered(table, column):
            continue
        keys = [key for key in table.key if key != name]
        rows = frame.select(*keys, name)
        rows = rows.explode(name) if frame.schema[name] == pl.List else rows
        values = rows[name].drop_nulls()
        if column.references or name.endswith(("_id", "_ids")) or name == "speaker":  # It holds ids.
            values = values.filter(~values.str.contains(HASH))
        found = values.filter(has_contact_details(values)).unique()
        if len(found):
            for row in rows.filter(pl.col(name).is_in(found.implode())).iter_rows(named=True):
                yield " ".join([f"column={table.name}.{name}", *(f"{key}={row[key]}" for key in keys)])


def _is_covered(table: Table, column: Column) -> bool:
    """Whether `vocabularies` or `references` fails on any value but ours, or those of a table that is searched."""
    refers = bool(column.references) and not str(column.references).startswith(f"{table.name}.")
    return refers or bool(column.vocabulary)
