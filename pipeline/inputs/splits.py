"""Divides the input into splits of similar size, and reads the records of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count

import pyarrow.parquet as pq

from personaworlds.pipeline.inputs import text_file
from personaworlds.pipeline.inputs.delimited import delimited_records
from personaworlds.pipeline.inputs.files import File, reading
from personaworlds.pipeline.inputs.json_rows import array_records, line_records
from personaworlds.pipeline.inputs.layout import sniff
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.pipeline.inputs.parquet import parquet_records
from personaworlds.transforms.engagements.field_parsing.impressions import one_per_impression
from personaworlds.transforms.engagements.field_parsing.records import Records

SPLIT_BYTES = 96 << 20
SPLIT_ROWS = 1_000_000
BLOCK_BYTES = 8 << 20
# Smaller files are not opened for planning, and are assumed to be compressed this well.
SMALL_FILE = 1 << 20
COMPRESSION_RATIO = 5
COUNTING_STEP = 8 << 20


@dataclass(frozen=True)
class Piece:
    """A file, or a range of its bytes (text) or row groups (Parquet)."""

    file: File
    start: int = 0
    end: int | None = None


InputSplit = tuple[Piece, ...]
"""One worker's unit of work: a range of a large file, or several small files."""


def make_splits(files: Sequence[File], options: ReadOptions) -> tuple[tuple[InputSplit, ...], int]:
    """The splits, and their estimated size in bytes of text."""
    bundles: list[list[Piece]] = []
    room, pieces = -1, [weighed for file in files for weighed in _pieces(file, options)]
    for piece, weight in pieces:
        if weight > room:
            bundles.append([])
            room = SPLIT_BYTES
        if bundles[-1] and bundles[-1][-1].file == piece.file:
            piece = replace(piece, start=bundles[-1].pop().start)
        bundles[-1].append(piece)
        room -= weight
    return tuple(map(tuple, bundles)), sum(weight for _, weight in pieces)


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
        is_lines = layout and layout.format in ("csv", "jsonl") and layout.text.newline
        is_divisible = layout and is_lines and layout.text.encoding in ("utf-8", "cp1252") and file.is_plain()
    if is_divisible:
        # An even number, so that two workers finish together.
        n_pieces = 2 * -(-file.size // (2 * SPLIT_BYTES)) if file.size > SPLIT_BYTES else 1
        step = -(-file.size // n_pieces)
        return [(Piece(file, start, start + step), step) for start in range(0, file.size, step)]
    return [(Piece(file), file.size * COMPRESSION_RATIO)]


class PieceReader:
    """Reads a piece's records. Their line numbers count from the piece's start; add `lines_before` for the file's."""

    def __init__(self, piece: Piece, options: ReadOptions) -> None:
        self.piece, self.options, self._start = piece, options, 0
        with reading(piece.file):
            self.layout = sniff(piece.file, options)

    def lines_before(self) -> int:
        """It reads them all, so it is called only when a row needs its line."""
        file, steps = self.piece.file, range(0, self._start, COUNTING_STEP)
        with reading(file):
            return sum(_n_lines(file, at, min(at + COUNTING_STEP, self._start)) for at in steps)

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
        piece, layout = self.piece, self.layout
        if layout.format == "parquet":
            return parquet_records(piece.file, piece.start, piece.end, size, self.options.finder)
        if layout.format in ("json", "json_lists"):
            return array_records(layout.text, size, layout.format == "json_lists", self.options)
        # A row of impressions becomes dozens of rows.
        return self._by_lines(size // 8 if self.options.impressions else size)

    def _by_lines(self, size: int) -> Iterator[Records]:
        piece, layout, is_csv = self.piece, self.layout, self.layout.format == "csv"
        delimiter = layout.delimiter if is_csv and self.options.settings.quoted and layout.delimiter != "::" else None
        # If a piece's start is unprovable, the piece before reads its rows.
        if (start := _row_start(piece.file, piece.start, delimiter)) is None:
            return
        edges = count(piece.end, piece.end - piece.start) if piece.end else ()
        end = next(filter(None, (_row_start(piece.file, edge, delimiter) for edge in edges)), None)
        self._start, line, skip = start, 1, 0 if piece.start else layout.header_line
        for block in filter(None, layout.text.blocks(start, end, size, delimiter)):
            block, line, skip = block.split("\n", skip)[-1] or "\n", line + skip, 0
            if is_csv:
                yield delimited_records(block, line, layout, self.options, self.locate)
            else:
                yield line_records(block, line, self.options)
            line += block.count("\n")


def _row_start(file: File, offset: int, delimiter: str | None) -> int | None:
    """A row start just after `offset`, or None if none is provable. The pieces on both sides get the same one."""
    if offset == 0 or offset >= file.size:
        return min(offset, file.size)
    origin = max(offset - text_file.MAX_FIELD, 0)
    nearby = file.unpacked(origin, offset + 2 * text_file.MAX_FIELD).read().decode("latin-1")
    return origin + cut if (cut := text_file.row_start(nearby, offset - origin, delimiter)) else None


@lru_cache(maxsize=1 << 16)
def _n_lines(file: File, start: int, end: int) -> int:
    return file.unpacked(start, end).read().count(b"\n")
