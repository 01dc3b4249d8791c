"""Divides the input into splits of similar size, and reads the records of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import pyarrow.parquet as pq

from personaworlds.pipeline.inputs.delimited import delimited_records
from personaworlds.pipeline.inputs.files import File, reading
from personaworlds.pipeline.inputs.json_rows import array_records, line_records
from personaworlds.pipeline.inputs.layout import ReadOptions, sniff
from personaworlds.pipeline.inputs.parquet import parquet_records
from personaworlds.transforms.engagements.field_parsing.impressions import one_per_impression
from personaworlds.transforms.engagements.field_parsing.records import Records

SPLIT_BYTES = 48 << 20
SPLIT_ROWS = 500_000
BLOCK_BYTES = 8 << 20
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
    room = -1
    for piece, weight in (weighed for file in files for weighed in _pieces(file, options)):
        if weight > room:
            bundles.append([])
            room = SPLIT_BYTES
        if bundles[-1] and bundles[-1][-1].file == piece.file:
            piece = replace(piece, start=bundles[-1].pop().start)
        bundles[-1].append(piece)
        room -= weight
    return tuple(map(tuple, bundles))


def _pieces(file: File, options: ReadOptions) -> list[tuple[Piece, int]]:
    """The file's pieces, each with its estimated size in bytes of text."""
    with reading(file):
        layout = sniff(file, options) if file.size > SMALL_FILE else None
        if layout and layout.format == "parquet":
            with file.open() as raw:
                footer = pq.read_metadata(raw)
            groups = map(footer.row_group, range(footer.num_row_groups))
            sizes = [max(group.num_rows * SPLIT_BYTES // SPLIT_ROWS, group.total_byte_size) for group in groups]
            return [(Piece(file, number, number + 1), size) for number, size in enumerate(sizes)]
    if layout and layout.is_seekable and layout.format in ("csv", "jsonl"):
        step = -(-file.size // -(-file.size // SPLIT_BYTES))
        return [(Piece(file, start, start + step), step) for start in range(0, file.size, step)]
    return [(Piece(file), file.size * COMPRESSION_RATIO)]


class PieceReader:
    """Reads a piece's records. Their line numbers count from the piece's start; add `lines_before` for the file's."""

    def __init__(self, piece: Piece, options: ReadOptions) -> None:
        self.piece, self.options, self._start = piece, options, 0
        with reading(piece.file):
            self.layout = sniff(piece.file, options)

    def lines_before(self) -> int:
        with reading(self.piece.file):
            return self.layout.text.lines_before(self._start)

    def locate(self, line: int) -> str:
        return f"{self.piece.file}, line {line + self.lines_before()}"

    def records(self, size: int | None = None) -> Iterator[Records]:
        """Yields the piece's records, about `size` bytes of text at a time."""
        constants = self.piece.file.constants
        wanted = {name: constants[name] for name in self.options.finder.wanted(constants)}
        with reading(self.piece.file):
            for records in filter(len, self._parsed(size or BLOCK_BYTES)):
                yield one_per_impression(records.with_constants(wanted), self.options.impressions)

    def _parsed(self, size: int) -> Iterator[Records]:
        piece, layout, finder, settings = self.piece, self.layout, self.options.finder, self.options.settings
        if layout.format == "parquet":
            return parquet_records(piece.file, piece.start, piece.end, size, finder)
        if layout.format in ("json", "json_lists"):
            return array_records(layout.text, settings.lists if layout.format == "json_lists" else None, finder)
        # A row of impressions becomes dozens of rows.
        return self._by_lines(size // 8 if self.options.impressions else size)

    def _by_lines(self, size: int) -> Iterator[Records]:
        piece, layout, finder, is_csv = self.piece, self.layout, self.options.finder, self.layout.format == "csv"
        delimiter = layout.delimiter if is_csv and self.options.settings.quoted and layout.delimiter != "::" else None
        # If a piece's start is unprovable, the piece before reads its rows.
        if (start := layout.text.row_start(piece.start, delimiter)) is None:
            return
        edges = (
            layout.text.row_start(edge, delimiter) for edge in count(piece.end or 0, (piece.end or 0) - piece.start)
        )
        end = piece.end and next(edge for edge in edges if edge is not None)
        self._start, line, skip = start, 1, 0 if piece.start else layout.header_line
        for block in layout.text.blocks(start, end, size, delimiter):
            block, line, skip = block.split(b"\n", skip)[-1] or b"\n", line + skip, 0
            yield (
                delimited_records(block, line, layout, self.options, self.locate)
                if is_csv
                else line_records(block, line, finder)
            )
            line += block.count(b"\n")
