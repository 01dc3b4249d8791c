"""How a table is declared. Writers, checks, the column reference and the dataset card all read these."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl
import pyarrow as pa

TEXT = pa.string()
INTEGER = pa.int64()
REAL = pa.float64()
FLAG = pa.bool_()
TIME = pa.timestamp("us", "UTC")
TEXTS = pa.list_(pa.field("element", TEXT))
INTEGERS = pa.list_(pa.field("element", INTEGER))


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    description: str
    nullable: bool = False
    vocabulary: Iterable[str] = ()
    references: str | None = None
    """`table.column` that must hold each value (each element, of a list), for the same user if both have users."""
    default: Any = None
    """For a column that was added later, the value that it stands for in a release written without it.
    A nullable one stands for null."""


@dataclass(frozen=True)
class AsOfView:
    """A table as it stood before a time. Agents see the views of `world/` tables, and nothing else."""

    description: str
    query: str
    """SQL that takes the time as `t`, and may read tables and other views (`events_as_of(t)`)."""
    order: tuple[str, ...] = ()
    """The columns that order one user's rows, if not the table's key."""


@dataclass(frozen=True)
class Table:
    name: str
    folder: Literal["world", "truth", "tasks"]
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    as_of: AsOfView | None = None

    @property
    def per_user(self) -> bool:
        return any(column.name == "user_id" for column in self.columns)

    @property
    def per_item(self) -> bool:
        return not self.per_user and self.key[0] == "item_id"

    @property
    def order(self) -> tuple[str, ...]:
        """The total order of rows in each file. Observed items stand apart so that a reader can skip the others."""
        if self.per_user:
            return tuple(dict.fromkeys(("user_id", *self.key)))
        return ("origin", *self.key) if self.name == "items" else self.key

    def parts(self, shards: int) -> int:
        return shards if self.per_user or self.per_item else 1

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            pa.field(column.name, column.type, column.nullable, {"description": column.description})
            for column in self.columns
        )

    def with_defaults(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows of a release of any age, with the default of each column that was added since."""
        optional = (column for column in self.columns if column.default is not None or column.nullable)
        added = (column for column in optional if column.name not in rows)
        types = pl.Schema(self.schema)
        return rows.with_columns(pl.lit(column.default, types[column.name]).alias(column.name) for column in added)

    def file(self, part: int) -> str:
        """The path of one part, relative to the release."""
        return f"{self.folder}/{self.name}/part-{part:05d}.parquet"


USER_ID = Column("user_id", TEXT, "The user's pseudonym.", references="users.user_id")
