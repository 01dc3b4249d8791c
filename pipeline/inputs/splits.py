"""Divides the input into splits of similar size, and reads the records of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import polars as pl

from personaworlds.pipeline.inputs.delimited import delimited_records
from personaworlds.pipeline.inputs.files import File, reading
from personaworlds.pipeline.inputs.json_rows import array_records, line_records
from personaworlds.pipeline.inputs.layout import FileLayout, ReadOptions, sniff
from personaworlds.pipeline.inputs.parquet import parquet_records, row_group_sizes
from personaworlds.transforms.engagements.field_parsing.records import Records

SPLIT_BYTES = 48 << 20
SPLIT_ROWS = 500_000
BLOCK_BYTES = 8 << 20
BYTES_PER_ROW = SPLIT_BYTES // SPLIT_ROWS
# Smaller files are not opened for planning, and are assumed to be compressed this well.
SMALL_FILE = 1 << 20
COMPRESSION_RATIO = 5


@dataclass(frozen=True)
class Piece:
    """A file, or a range of its bytes (text) or row groups (Parquet)."""

    file: File
    start: int = 0
    end: int | None = None


InputSplit = tuple[Piece, ...]
"""One worker's unit of work: a range of a large file, or several small files."""


def make_splits(files: Sequence[File], options: ReadOptions) -> tuple[InputSplit, ...]:
    bundles: list[list[Piece]] = []
    room = 0
    for file in files:
        for piece, weight in _pieces(file, options):
            if weight > room or not bundles:
                bundles.append([])
                room = SPLIT_BYTES
            bundles[-1].append(piece)
            room -= weight
    return tuple(map(tuple, bundles))


def _pieces(file: File, options: ReadOptions) -> list[tuple[Piece, int]]:
    """The file's pieces, each with its estimated size in bytes of text."""
    if file.size > SMALL_FILE:
        with reading(file):
            layout = sniff(file, options)
            if layout.format == "parquet":
                return _row_groups(file)
        if layout.format in ("csv", "jsonl") and layout.text.is_seekable:
            parts = -(-file.size // SPLIT_BYTES)
            step = -(-file.size // parts)
            return [(Piece(file, start, start + step), step) for start in range(0, file.size, step)]
    return [(Piece(file), file.size * COMPRESSION_RATIO)]


def _row_groups(file: File) -> list[tuple[Piece, int]]:
    pieces, start, rows = [], 0, 0
    for group, size in enumerate(row_group_sizes(file)):
        if rows and rows + size > SPLIT_ROWS:
            pieces.append((Piece(file, start, group), rows * BYTES_PER_ROW))
            start, rows = group, 0
        rows += size
    return [*pieces, (Piece(file, start), rows * BYTES_PER_ROW)]


class PieceReader:
    """Reads a piece's records. Their line numbers count from the piece's start; add `lines_before` for the file's."""

    def __init__(self, piece: Piece, options: ReadOptions) -> None:
        self.piece, self.options = piece, options
        with reading(piece.file):
            self.layout: FileLayout = sniff(piece.file, options)
        self._start = 0

    def lines_before(self) -> int:
        with reading(self.piece.file):
            return self.layout.text.lines_before(self._start)

    def locate(self, line: int) -> str:
        return f"{self.piece.file}, line {line + self.lines_before()}"

    def records(self, size: int | None = None) -> Iterator[Records]:
        """Yields the piece's records, about `size` bytes of text at a time."""
        partitions = self.piece.file.partitions
        with reading(self.piece.file):
            for records in filter(len, self._parsed(size or BLOCK_BYTES)):
                from_path = {
                    name: pl.repeat(partitions[name], len(records), dtype=pl.String, eager=True)
                    for name in self.options.finder.wanted(partitions)
                }
                yield _one_per_impression(replace(records, columns=from_path | records.columns), self.options)

    def _parsed(self, size: int) -> Iterator[Records]:
        piece, layout, finder = self.piece, self.layout, self.options.finder
        if layout.format == "parquet":
            return parquet_records(piece.file, piece.start, piece.end, max(size // BYTES_PER_ROW, 1), finder)
        if layout.format == "json":
            return array_records(layout.text, finder)
        delimiter = layout.delimiter.encode() if layout.format == "csv" and self.options.settings.quoted else None
        self._start, end = self._range(delimiter)
        # A row of impressions becomes dozens of rows.
        blocks = layout.text.blocks(self._start, end, size // 8 if self.options.impressions else size, delimiter)
        if layout.format == "csv":
            return delimited_records(blocks, layout, self.options, skip=0 if piece.start else layout.header_line)
        return line_records(blocks, finder)

    def _range(self, delimiter: bytes | None) -> tuple[int, int | None]:
        """The piece's byte range, moved to row starts. If its start is unprovable, the piece before reads its rows."""
        piece, text = self.piece, self.layout.text
        if piece.end is None:
            return 0, None
        start = text.row_start(piece.start, delimiter)
        if start is None:
            return 0, 0
        ends = (text.row_start(edge, delimiter) for edge in count(piece.end, piece.end - piece.start))
        return start, next(end for end in ends if end is not None)


def _one_per_impression(records: Records, options: ReadOptions) -> Records:
    """Splits a row of MIND impressions, such as `N12-1 N34-0`, into a row each, with `news_id` and `clicked`."""
    if options.impressions not in records.columns:
        return records
    shown = records.columns[options.impressions].str.extract_all(r"\S+").to_frame("shown").with_row_index("row")
    shown = shown.explode("shown", empty_as_null=True, keep_nulls=True)
    pair = shown["shown"].str.split_exact("-", 1).struct.rename_fields(["news_id", "clicked"]).struct.unnest()
    columns = {name: values.gather(shown["row"]) for name, values in records.columns.items()} | pair.to_dict()
    errors = None if records.errors is None else records.errors.gather(shown["row"])
    return Records(columns, records.lines.gather(shown["row"]), errors)
