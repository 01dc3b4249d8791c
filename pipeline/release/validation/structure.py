"""Checks that follow from the table definitions. Each function's name and docstring are the check's own.

They run on frames: as queries, there would be over a hundred, each slower to plan than to answer.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from personaworlds.pipeline.release.validation.lookup import Frames
from personaworlds.schemas.table import Table
from personaworlds.transforms.arrays import position_in

Tables = Mapping[str, Table]
Faults = Iterator[tuple[str, pl.Series]]
"""What is wrong, and whether it is so of each row."""


def unique_keys(table: Table, rows: pl.DataFrame, tables: Tables, frames: Frames) -> Faults:
    """No two rows of a table have the same key."""
    keys = rows.select(table.key)
    # Hashes are compared much faster than keys, and are distinct only if the keys are.
    if keys.hash_rows().n_unique() < len(keys):
        yield f"table={table.name}", keys.is_duplicated()


def required_values(table: Table, rows: pl.DataFrame, tables: Tables, frames: Frames) -> Faults:
    """Only the columns that may be null have nulls."""
    for column in table.columns:
        if not column.nullable and rows[column.name].has_nulls():
            yield f"column={table.name}.{column.name}", rows[column.name].is_null()


def vocabularies(table: Table, rows: pl.DataFrame, tables: Tables, frames: Frames) -> Faults:
    """A column with a vocabulary holds only its words."""
    for column in table.columns:
        if column.vocabulary:
            yield f"column={table.name}.{column.name}", ~rows[column.name].is_in(list(map(str, column.vocabulary)))


def references(table: Table, rows: pl.DataFrame, tables: Tables, frames: Frames) -> Faults:
    """Every id points at a row that exists, and that belongs to the same user."""
    for column in table.columns:
        target_name, _, target_column = (column.references or "").partition(".")
        if not (target := tables.get(target_name)) or (column.name == "user_id" and _reaches_a_user(table, tables)):
            continue
        scope = ["user_id"] if table.per_user and target.per_user and column.name != "user_id" else []
        ids = rows.select(*scope, _id=column.name).with_row_index("row")
        ids = (ids.explode("_id") if pa.types.is_list(column.type) else ids).drop_nulls("_id")
        there = frames[target.name].select(*scope, _id=target_column)
        if len(ids) and len(missing := _not_in(ids, there)):
            yield (
                f"column={table.name}.{column.name}",
                pl.int_range(len(rows), eager=True).is_in(missing["row"].to_list()),
            )


def _not_in(ids: pl.DataFrame, there: pl.DataFrame) -> pl.DataFrame:
    """An anti join. Pairs of small whole numbers are packed into one and searched for, which is much quicker."""
    if there.width == 1:
        return ids.lazy().join(there.lazy(), on="_id", how="anti").collect(engine="streaming")
    keys, known = _packed(ids.select(there.columns)), _packed(there)
    if keys is None or known is None:
        return ids.join(there, on=there.columns, how="anti")
    return ids.filter(position_in(np.sort(known, kind="stable"), keys) < 0)


def _packed(pairs: pl.DataFrame) -> NDArray[np.uint64] | None:
    """Two columns as one, if they have rows and all of their values fit in 32 bits."""
    halves = np.empty((len(pairs), 2), "<u4")
    for at, column in zip((1, 0), pairs, strict=True):
        if not column.dtype.is_integer() or column.has_nulls() or column.is_empty():
            return None
        if (values := column.to_numpy()).min() < 0 or int(values.max()) >= 2**32:
            return None
        halves[:, at] = values
    return halves.view("<u8").ravel()


RULES: tuple[Callable[[Table, pl.DataFrame, Tables, Frames], Faults], ...] = (
    *(unique_keys, required_values, vocabularies, references),
)


def offending_keys(
    rule: Callable[..., Faults], tables: Tables, plain: Frames, numbered: Frames, limit: int
) -> Iterator[str]:
    """The rule runs on the frames with numbers for ids. If it fails there, the plain ones have the last word."""
    for table in tables.values():
        own = f"own_{table.name}" if table.per_item else table.name
        if len(plain[own]) and any(is_wrong.any() for _, is_wrong in rule(table, numbered[own], tables, numbered)):
            for fault, is_wrong in rule(table, plain[own], tables, plain):
                for row in plain[own].select(table.key).filter(is_wrong).head(limit).iter_rows(named=True):
                    yield " ".join([fault, *(f"{name}={value}" for name, value in row.items())])


def _reaches_a_user(table: Table, tables: Tables) -> bool:
    """Whether each row must point at another row of the same user, which proves that the user exists."""
    required = (c for c in table.columns if c.references and not c.nullable and not pa.types.is_list(c.type))
    targets = (tables.get(str(column.references).partition(".")[0]) for column in required)
    return any(target and target.per_user and target.name not in ("users", table.name) for target in targets)
