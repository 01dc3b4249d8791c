"""`personaworlds sql`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from itertools import islice

import duckdb
import polars as pl
import pyarrow as pa

from personaworlds.console import one_line, say, table_lines
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import add_release
from personaworlds.reader.release import files_of, open_release
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.text.spreadsheet import guard_formulas

MAX_TABLE_ROWS, CELL_WIDTH = 1_000, 100
MISTAKES_IN_A_QUERY = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException, duckdb.DataError)


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("query", metavar="QUERY")
    command.add_argument("--format", choices=("table", "csv", "json"), default="table")


@names_damage("release")
def run(arguments: Namespace) -> None:
    release = open_release(arguments.release)
    database = release.duckdb()
    print_rows = {"table": _print_table, "csv": _print_csv, "json": _print_json}[arguments.format]
    try:
        if not database.extract_statements(arguments.query):
            raise InputError('The query is empty. Try "SHOW TABLES".')
        result = database.sql(arguments.query)
        if result is not None:  # A statement such as COPY has no rows.
            print_rows(result.to_arrow_reader(10_000))
    except (duckdb.Error, pa.ArrowException) as error:
        if not isinstance(error, MISTAKES_IN_A_QUERY):
            files_of(release).require_sound()
        raise InputError(f"{error}\nThe tables are: {', '.join(release.tables)}.") from None


def _rows(reader: pa.RecordBatchReader) -> Iterator[tuple[object, ...]]:
    for batch in reader:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _print_table(reader: pa.RecordBatchReader) -> None:
    rows = list(islice(_rows(reader), MAX_TABLE_ROWS + 1))
    cells = [["" if value is None else one_line(value, CELL_WIDTH) for value in row] for row in rows[:MAX_TABLE_ROWS]]
    print("\n".join(table_lines([[one_line(name) for name in reader.schema.names], *cells])))
    if len(rows) > MAX_TABLE_ROWS:
        say(f"These are the first {MAX_TABLE_ROWS:,} rows; --format csv or json gives all.")


def _print_json(reader: pa.RecordBatchReader) -> None:
    names = _distinct_names(reader.schema)
    sys.stdout.write("[")
    for number, row in enumerate(_rows(reader)):
        finite = (None if isinstance(value, float) and not abs(value) < float("inf") else value for value in row)
        sys.stdout.write(("," if number else "") + "\n" + _json(dict(zip(names, finite, strict=True))))
    print("\n]")


def _print_csv(reader: pa.RecordBatchReader) -> None:
    names = _distinct_names(reader.schema)
    sys.stdout.write(pl.DataFrame(schema=guard_formulas(pl.DataFrame({"name": names}))["name"].to_list()).write_csv())
    for batch in reader:
        frame = pl.DataFrame({name: _csv_column(column) for name, column in zip(names, batch.columns, strict=True)})
        sys.stdout.write(guard_formulas(frame).write_csv(include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"))


def _csv_column(column: pa.Array) -> pl.Series:
    """The column in a type that CSV can hold: lists and structs become JSON, and others such as intervals text."""
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_string)
    if any(is_kind(column.type) for is_kind in (*kinds, pa.types.is_timestamp, pa.types.is_date)):
        return pl.Series(column)
    write = _json if pa.types.is_nested(column.type) else str
    return pl.Series([None if value is None else write(value) for value in column.to_pylist()], dtype=pl.String)


def _distinct_names(schema: pa.Schema) -> list[str]:
    """The column names, with a number after each repeat, as a join can return two columns of one name."""
    names: list[str] = schema.names
    return [f"{name}_{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)
