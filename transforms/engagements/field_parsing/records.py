"""A batch of raw rows under a file's own headers, and the mapping that extracts the standard columns from it."""

from dataclasses import dataclass, field, replace

import polars as pl
import pyarrow as pa

from personaworlds.transforms.engagements.field_parsing import nested as nested_json
from personaworlds.transforms.engagements.field_parsing.expressions import OperandType, cast_operand, evaluate
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder, matching_headers, mentions
from personaworlds.transforms.engagements.field_parsing.values import as_text, join_fields

# Expressions for these settings get numeric operands. Those for ids and texts get the raw text, with leading zeros.
NUMERIC = ("interaction_time", "interaction_type", "where")
# A noncharacter stands for bytes that do not decode, until their row is counted as bad.
UNDECODABLE = "\ufdd0"


@dataclass(frozen=True)
class Records:
    columns: dict[str, pl.Series]
    lines: pl.Series
    """Where each row starts in its file."""
    errors: pl.Series | None = None
    """Why a row could not be parsed; null for the rest."""
    keyed: bool = False
    """Each row names its own fields, as in JSON, so some rows may lack a column."""
    nested: dict[str, pa.Array] = field(default_factory=dict)
    """What `columns` has only as text or in parts: JSON's lists and objects, as JSON, and Parquet's structs."""
    header: tuple[str, ...] = ()
    """All of the file's columns, in order, whether they were read or not."""

    def __len__(self) -> int:
        return len(self.lines)

    def nulls(self) -> pl.Series:
        return pl.repeat(None, len(self), dtype=pl.String, eager=True)

    def with_constants(self, constants: dict[str, str | None]) -> "Records":
        """With further columns of one value each, unless the rows have them already."""
        added = {name: pl.repeat(value, len(self), dtype=pl.String, eager=True) for name, value in constants.items()}
        return replace(self, columns=added | self.columns)


@dataclass(frozen=True)
class ColumnMapping:
    """How to get each standard column: from a header, or from an expression."""

    finder: HeaderFinder
    computed: tuple[str, ...] = ()
    """The mapped names that are expressions."""
    operands: dict[str, OperandType] = field(default_factory=dict)
    """The headers that expressions mention."""
    dimensions: int | None = None
    """The length of the input's first embedding, which all others must have."""
    structures: dict[str, dict[str, nested_json.Structure]] = field(default_factory=dict)
    """For an expression that looks into JSON's lists and objects, the structure of each such header."""

    def has(self, column: str, headers: list[str]) -> bool:
        is_computed = any(name in self.computed for name in self.finder.mapped.get(column, ()))
        return is_computed or bool(self.finder.found(column, headers))

    def get(self, column: str, records: Records) -> pl.Series:
        """A standard column's raw values; all null if the rows lack it."""
        for group in self.finder.choices(column):
            parts = [part for name in group if (part := self._part(name, column, records)) is not None]
            if parts:
                return join_fields(parts) if column == "object_text" else parts[0]
        return records.nulls()

    def attribute(self, column: str, records: Records) -> list[pl.Series]:
        """The raw values of each header or expression that is named for one of an item's attributes."""
        as_json = {name: pl.Series(records.nested[name]) for name in records.nested if records.keyed}
        whole = replace(records, columns=records.columns | as_json)
        parts = (self._part(name, column, whole) for name in self.finder.mapped[column])
        return [records.nulls() if part is None else part for part in parts]

    def times(self, records: Records) -> pl.Series:
        """The raw `interaction_time` values. A time of day without a date gets its date from a `date` column."""
        times, dates = self.get("interaction_time", records), matching_headers("date", records.columns)
        if not dates or times.dtype not in (pl.String, pl.Time):
            return times
        date, time = pl.lit(as_text(records.columns[dates[0]])), pl.lit(as_text(times))
        return pl.select(pl.when(time.str.contains("^[0-9]{1,2}:")).then(date + " " + time).otherwise(time))[:, 0]

    def passes_filter(self, records: Records) -> pl.Series:
        if self.finder.where is None:
            return pl.repeat(True, len(records), eager=True)
        return self.compute(self.finder.where, "where", records).fill_null(False)

    def not_a_number(self, records: Records) -> pl.Series:
        """Rows where an expression needs a number and finds something else."""
        not_a_number = pl.repeat(False, len(records), eager=True)
        for header, kind in self.operands.items():
            not_a_number |= cast_operand(_operand(header, records), kind)[1]
        return not_a_number

    def _part(self, name: str, column: str, records: Records) -> pl.Series | None:
        if name in self.computed:
            return self.compute(name, column, records)
        spellings = [records.columns[header] for header in matching_headers(name, records.columns)]
        if records.keyed and len(spellings) > 1:
            return pl.select(pl.coalesce(map(as_text, spellings))).to_series()
        return spellings[0] if spellings else None

    def compute(self, expression: str, column: str, records: Records) -> pl.Series:
        operands = {
            header: cast_operand(_operand(header, records), kind if column in NUMERIC else "text")[0].to_arrow()
            for header, kind in self.operands.items()
            if mentions(expression, header)
        }
        if not records.keyed:
            operands |= {name: values for name, values in records.nested.items() if mentions(expression, name)}
        for header, known in self.structures.get(expression, {}).items() if records.keyed else ():
            spellings = matching_headers(header, records.nested)
            values = records.nested[spellings[0]] if spellings else records.nulls().to_arrow()
            operands[header] = nested_json.parse(values, known, expression)
        setting = "input.where" if column == "where" else f"{self.finder.section}.columns.{column}"
        return evaluate(expression, operands, len(records), setting)


def _operand(header: str, records: Records) -> pl.Series:
    spellings = matching_headers(header, records.columns)
    return records.columns[spellings[0]] if spellings else records.nulls()
