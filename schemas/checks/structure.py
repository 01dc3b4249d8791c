"""Checks derived from the table definitions. Each function's name and docstring are the check's own."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from personaworlds.schemas.table import Table
from personaworlds.schemas.vocabulary import Origin, sql_list

Tables = Mapping[str, Table]


def own_file(table: Table) -> str:
    """The view of just this part's rows. An item table's plain name also covers the items that its events point at."""
    return f'"own_{table.name}"' if table.per_item else f'"{table.name}"'


def unique_keys(table: Table, tables: Tables) -> Iterator[str]:
    """No two rows of a table have the same key."""
    yield f"SELECT '{table.name}' AS table, {_key(table)} FROM {own_file(table)} GROUP BY ALL HAVING count(*) > 1"


def required_values(table: Table, tables: Tables) -> Iterator[str]:
    """Only the columns that may be null have nulls."""
    faults = {column.name: f'"{column.name}" IS NULL' for column in table.columns if not column.nullable}
    yield _offenders(table, faults)


def vocabularies(table: Table, tables: Tables) -> Iterator[str]:
    """A column with a vocabulary holds only its words."""
    faults = {c.name: f'"{c.name}" NOT IN ({sql_list(c.vocabulary)})' for c in table.columns if c.vocabulary}
    if faults:
        yield _offenders(table, faults)


def references(table: Table, tables: Tables) -> Iterator[str]:
    """Every id points at a row that exists, and that belongs to the same user."""
    for column in table.columns:
        if column.name == "user_id" and _reaches_a_user(table, tables):
            continue
        target_name, _, target_column = (column.references or "").partition(".")
        if target := tables.get(target_name):
            value = f'unnest("{column.name}")' if pa.types.is_list(column.type) else f'"{column.name}"'
            same_user = table.per_user and target.per_user and column.name != "user_id"
            yield f"""
                SELECT '{table.name}.{column.name}' AS column, {_key(table)}
                FROM (SELECT *, {value} AS _id FROM {own_file(table)}) AS here
                ANTI JOIN "{target.name}" AS there
                ON there."{target_column}" = here._id {"AND there.user_id = here.user_id" if same_user else ""}
                WHERE _id IS NOT NULL"""


def shard_placement(table: Table, tables: Tables) -> Iterator[str]:
    """A user's rows, and an observed item's, are in the part that the first 8 hex digits of the id name."""
    # A user's other rows must point at their row in `users`, within the part.
    if table.name == "users" or table.per_item:
        id_ = "user_id" if table.per_user else "item_id"
        observed = f"WHERE origin = '{Origin.OBSERVED}'" if table.name == "items" else ""
        yield f"""
            SELECT '{table.name}' AS table, {id_} FROM (SELECT {id_} FROM {own_file(table)} {observed})
            WHERE strlen({id_}) <> 20
               OR try_cast('0x' || left({id_}, 8) AS BIGINT) % getvariable('shards')
                  IS DISTINCT FROM getvariable('part')"""


RULES = (unique_keys, required_values, vocabularies, references, shard_placement)


def _reaches_a_user(table: Table, tables: Tables) -> bool:
    """Whether each row must point at another row of the same user, which proves that the user exists."""
    required = (c for c in table.columns if c.references and not c.nullable and not pa.types.is_list(c.type))
    targets = (tables.get(str(column.references).partition(".")[0]) for column in required)
    return any(target and target.per_user and target.name not in ("users", table.name) for target in targets)


def _key(table: Table) -> str:
    return ", ".join(f'"{name}"' for name in table.key)


def _offenders(table: Table, faults: Mapping[str, str]) -> str:
    first_fault = " ".join(f"WHEN {fault} THEN '{table.name}.{name}'" for name, fault in faults.items())
    any_fault = " OR ".join(faults.values())
    return f"SELECT CASE {first_fault} END AS column, {_key(table)} FROM {own_file(table)} WHERE {any_fault}"
