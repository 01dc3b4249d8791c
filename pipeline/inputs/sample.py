"""Samples the input on the launcher, and resolves the column mapping from the sample.

It reads the first rows of a few pieces, and reads on only while something is undecided. A later row that contradicts an
inference is an error or a bad row, and is never misread.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice

import polars as pl

from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.layout import FileLayout
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.pipeline.inputs.splits import InputSplit, Piece, PieceReader
from personaworlds.schemas.errors import InputError, MissingSetting
from personaworlds.transforms.engagements.field_parsing.expressions import OperandType, infer_type
from personaworlds.transforms.engagements.field_parsing.guesses import NO_GUESS, first_in_lists, guess_column
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder, fold, matching_headers, mentions
from personaworlds.transforms.engagements.field_parsing.nested import Structure, structure_of
from personaworlds.transforms.engagements.field_parsing.records import NUMERIC, ColumnMapping, Records

SAMPLED_PIECES = 8
SAMPLE_BYTES = 1 << 18
# What is still undecided after this many rows is left for the user to set.
MAX_ROWS_READ = 5_000_000
# The column in `items[1].id`, which only some rows of JSON may have. A text in quotes gives an empty match.
INDEXED = re.compile(r"'[^']*'|(?<![\w.])(?!ARRAY)([^\W\d]\w*)[\w.]*\[", re.IGNORECASE)


@dataclass(frozen=True)
class InputSample:
    pieces: list[Piece]
    options: ReadOptions
    layouts: list[FileLayout]
    records: list[Records]
    header: list[str]
    """Every column of the sampled files."""

    @classmethod
    def of(cls, splits: Sequence[InputSplit], options: ReadOptions) -> "InputSample":
        pieces = [piece for split in splits for piece in split]
        step = -(-len(pieces) // SAMPLED_PIECES)
        layouts, records, header = [], [], dict[str, None]()
        for offset in range(step):
            for piece in [*pieces[offset::step], *pieces[-1:] * (step > 1)]:
                reader = PieceReader(piece, options)
                for first in islice(reader.records(SAMPLE_BYTES), 1):
                    layouts.append(reader.layout)
                    records.append(first)
                    header |= dict.fromkeys([*first.header, *first.columns])
            if records:
                return cls(pieces, options, layouts, records, list(header))
        files = {piece.file for piece in pieces}
        first_file = str(min(files)) + (", like every other input file," if len(files) > 1 else "")
        raise InputError(f"{first_file} has no rows, so there is no usable row to build from. Check the export.")

    @property
    def file(self) -> File:
        return self.layouts[0].text.file

    @property
    def may_have_more_columns(self) -> bool:
        """Whether rows beyond the sample may have other columns."""
        files = {piece.file for piece in self.pieces}
        return len(files) > len(self.layouts) or any(records.keyed for records in self.records)

    def read_more(self) -> Iterator[Records]:
        """Yields the sample, and then the input from its start, up to `MAX_ROWS_READ` rows."""
        yield from self.records
        rows = 0
        for piece in self.pieces:
            for records in PieceReader(piece, self.options).records():
                yield records
                if (rows := rows + len(records)) > MAX_ROWS_READ:
                    return


def resolve_columns(sample: InputSample, required: Sequence[str]) -> ColumnMapping:
    """The column mapping, with headers told apart from expressions. Fails if the input lacks a required column."""
    finder = sample.options.finder
    mapped = [(column, name) for column, names in finder.mapped.items() for name in names]
    # A single word can only be meant as a header.
    words = [(column, name) for column, name in mapped if re.fullmatch(r"[^\W\d][\w.-]*", name)]
    indexed = {name for _, expression in mapped for name in INDEXED.findall(expression) if name}
    unmapped = [column for column in required if column not in finder.mapped]

    def lacking(header: list[str]) -> list[tuple[str, str]]:
        misnamed = [(column, name) for column, name in words if not matching_headers(name, header)]
        return misnamed + [(column, "") for column in unmapped if not finder.found(column, header)]

    header = list(sample.header)
    for records in sample.read_more() if sample.may_have_more_columns else ():
        header += [name for name in records.columns if name not in header]
        if not lacking(header) and all(matching_headers(name, header) for name in indexed):
            break
    for column, name in lacking(header):
        problem = missing_column(sample.file, column, header, finder, name)
        if isinstance(problem, MissingSetting):
            problem.guess = {(finder.section, "columns", column): _likely_header(sample, header, column, name)}
        raise problem
    header += [name for name in sample.options.sometimes if not matching_headers(name, header)]
    computed = [name for _, name in mapped if not matching_headers(name, header)]
    columns = ColumnMapping(finder, tuple(computed), _operands(sample, header, computed))
    expressions = [(column, name) for column, name in mapped if name in computed] + [("where", finder.where or "")]
    found = {expression: _structures(sample, columns, column, expression) for column, expression in expressions}
    return replace(columns, structures={expression: each for expression, each in found.items() if each})


def _likely_header(sample: InputSample, header: list[str], column: str, misnamed: str) -> str:
    """A guess at the header for a column, for which the first rows are read again with all of their columns."""
    finder = sample.options.finder
    for nearest in get_close_matches(misnamed, header, n=1):
        return nearest
    taken = {name for other in finder.aliases if other != "object_text" for name in finder.found(other, header)}
    for _ in range(2):  # The second time for the keys inside JSON's objects.
        everything = replace(finder, mapped={"object_text": tuple(header)})
        records = InputSample.of([tuple(sample.pieces)], replace(sample.options, finder=everything)).records[0]
        header = [*records.header, *records.columns]
    columns = {name: values for name, values in records.columns.items() if name not in taken}
    return guess_column(column, columns | first_in_lists(records)) or NO_GUESS


def require(required: Sequence[str], columns: ColumnMapping, records: Records, layout: FileLayout) -> None:
    """Fails if a CSV or Parquet file lacks a required column. A JSON row that lacks one is just a bad row."""
    for column in required:
        if not records.keyed and not columns.has(column, list(records.columns)):
            raise missing_column(layout.text.file, column, records.header, columns.finder)


def _operands(sample: InputSample, header: list[str], computed: list[str]) -> dict[str, OperandType]:
    finder = sample.options.finder
    where = [finder.where] if finder.where else []
    numeric = [name for column in NUMERIC for name in finder.mapped.get(column, ()) if name in computed] + where
    ids = finder.folded_names("user_id", "object_id") if numeric else set()
    operands: dict[str, OperandType] = {}
    for name in header:
        if not any(mentions(expression, name) for expression in computed + where) or matching_headers(name, operands):
            continue
        is_numeric = fold(name) not in ids and any(mentions(expression, name) for expression in numeric)
        operands[name] = infer_type(_first_values(sample, name)) if is_numeric else "text"
    return operands


def _structures(sample: InputSample, columns: ColumnMapping, column: str, expression: str) -> dict[str, Structure]:
    """The structure of the JSON lists and objects in an expression. It reads on until the keys that it needs appear."""
    found: dict[str, Structure] = {}
    unseen = {name for name in columns.operands if mentions(expression, name)}
    for records in sample.read_more() if unseen and any(each.keyed for each in sample.records) else ():
        for name in (name for name in records.nested if records.keyed and mentions(expression, name)):
            found[name] = structure_of(records.nested[name], found.get(name), expression)
        unseen -= {*found, *(name for name, values in records.columns.items() if values.count())}
        if not unseen and not found:
            break
        # An expression that is valid only for a text sees a list as one, joined by bars.
        for structures in () if unseen else (found, {}):
            with suppress(InputError):
                replace(columns, structures={expression: structures}).compute(expression, column, records)
                return structures
    return found


def _first_values(sample: InputSample, name: str) -> pl.Series:
    """The column's first batch with any value. This may read past the sample, in which a sparse column can be empty."""
    batches = (records.columns for records in sample.read_more())
    columns = (batch[header] for batch in batches for header in matching_headers(name, batch))
    return next((values for values in columns if values.count()), pl.Series(dtype=pl.String))


def missing_column(file: File, column: str, header: Sequence[str], finder: HeaderFinder, name: str = "") -> InputError:
    setting = f"{finder.section}.columns.{column}"
    problem = f'has no column "{name}", which {setting} names' if name else f"has no {column} column"
    # The first row of a file without a header is somebody's data.
    if any(re.search(r'^[0-9]+$|[0-9]{3}|[@#"]|.{60}', cell) for cell in header) and len(finder.wanted(header)) < 2:
        advice = f"Its first row does not look like a header: add one, or list the names in {finder.section}.header"
        return InputError(f"{file} {problem}. {advice}. For MIND, set input.preset=mind.")
    nearest = get_close_matches(name or column, header, n=1, cutoff=0.8)
    advice = f"Name the right one with --set {setting}={nearest[0] if nearest else 'HEADER'}"
    if column == "object_text" and finder.section == "input":
        advice += ", or give a catalogue with --items"
    if column == "user_id":
        advice += f", or take each file as one user with --set {setting}=file_name"
    if column == "interaction_type":
        advice += f", or give every row one signal with --set {setting}=implicit_positive"
    if file.member:
        advice += f". If this file is not meant, name those that are in {finder.section}.members"
    return MissingSetting(f"{file} {problem}. Its columns are: {', '.join(filter(None, header[:40]))}. {advice}.")
