"""Queries, and columns that the settings compute, in a DuckDB that is given no access to files or the network."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Literal

import polars as pl
import pyarrow as pa

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text, is_absent

if TYPE_CHECKING:
    import duckdb

OperandType = Literal["text", "integer", "number"]


def infer_type(values: pl.Series) -> OperandType:
    """The type that expressions see for a text column, inferred from a sample. A few stray values do not decide it."""
    text = as_text(values)
    present = text.filter(~is_absent(text))
    numbers = as_number(present)
    if numbers.null_count() * 10 > len(present):
        return "text"
    return "integer" if len(present) and not present.str.contains("[0-9][.,eE]").any() else "number"


def cast_operand(values: pl.Series, kind: OperandType) -> tuple[pl.Series, pl.Series]:
    """The column cast to that type, and a mask of the values that cannot be."""
    if values.dtype != pl.String or kind == "text":
        return as_text(values) if values.dtype == pl.String else values, pl.repeat(False, len(values), eager=True)
    text = as_text(values)
    numbers = as_number(text)
    not_a_number = numbers.is_null() & ~is_absent(text)
    if kind == "integer" and (numbers == numbers.floor()).all():
        return text.cast(pl.Int64, strict=False).fill_null(numbers.cast(pl.Int64, strict=False)), not_a_number
    return numbers, not_a_number


@cache
def _database() -> "duckdb.DuckDBPyConnection":
    import duckdb

    config = {"enable_external_access": False, "autoinstall_known_extensions": False, "threads": 1}
    return duckdb.connect(config=config)  # type: ignore[arg-type]


def query_arrow(sql: str, values: pa.Array, *parameters: object) -> pa.Table:
    """Runs a query on the table `rows`, whose one column is `value`."""
    with _database().cursor() as database:
        database.register("rows", pa.table({"value": values}))
        return database.sql(sql, params=parameters).to_arrow_table()


def query(sql: str, values: pl.Series, *parameters: object) -> pl.DataFrame:
    return pl.DataFrame(query_arrow(sql, values.to_arrow(), *parameters))


def evaluate(expression: str, columns: Mapping[str, pa.Array], height: int, setting: str) -> pl.Series:
    """Evaluates a SQL expression on each row. Where a column's expression fails it gives null, and so a bad row."""
    import duckdb

    rows = pa.table({**columns, "(row)": pl.int_range(height, eager=True).to_arrow()})
    with _database().cursor() as database:
        database.execute("SET TimeZone = 'UTC'")
        try:
            parsed = duckdb.SQLExpression(expression)
            # An error in a condition is raised, since a null would silently filter the row out.
            wrapped = f"CAST(({parsed}) AS BOOLEAN)" if setting == "input.where" else f"TRY({parsed})"
            selected = database.from_arrow(rows).select(duckdb.SQLExpression(wrapped))
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].rstrip(".!")
            raise InputError(
                f"{setting} is neither a column of the file nor a DuckDB expression over its columns: "
                f"{cause}. Write names as \"voter-id\" and constants as 'like'."
            ) from None
        try:
            values = pl.DataFrame(selected.to_arrow_table()).to_series()
        except (duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
            # DuckDB's own message would quote the row.
            raise InputError(f"{setting} fails on some row ({type(error).__name__}). Use TRY_CAST there.") from None
    if len(values) != height:
        raise InputError(f"{setting} must give one value for each row.")
    return values
