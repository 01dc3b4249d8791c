"""Turns a `PCollection` of rows into batches of JSON Lines, which are then read as a file would be."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.timestamp import Timestamp
from pydantic_core import PydanticSerializationError, to_json

from personaworlds.schemas.errors import InputError

BATCH_BYTES = 32 << 20
# How the rows are read is decided from the largest few batches, each thinned to about this size.
SAMPLED_BATCHES, SAMPLE_BYTES = 16, 1 << 20

Batch = tuple[str, bytes]
"""The name of a collection, and some of its rows."""


class RowSample(NamedTuple):
    n_bytes: int
    checksum: int
    """Both are of all rows, in any order."""
    batches: list[bytes]


@dataclass(eq=False)
class ToJsonLines(beam.PTransform):
    name: str

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        return rows | beam.WindowInto(GlobalWindows()) | beam.ParDo(_Batches(self.name)).with_output_types(Batch)


class SampleRows(beam.PTransform):
    """From batches to one `RowSample`."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.MapTuple(_sample) | beam.CombineGlobally(_merge)


class _Batches(beam.DoFn):
    def __init__(self, name: str) -> None:
        self.name = name

    def start_bundle(self) -> None:
        self.lines = bytearray()

    def process(self, row: Any) -> Iterator[Batch]:
        self.lines += json_line(row)
        if len(self.lines) >= BATCH_BYTES:
            yield self._take()

    def finish_bundle(self) -> Iterator[Any]:
        if self.lines:
            yield GlobalWindows.windowed_value(self._take())

    def _take(self) -> Batch:
        lines, self.lines = bytes(self.lines), bytearray()
        return self.name, lines


def json_line(row: Any) -> bytes:
    if not isinstance(fields := _plain(row), dict):
        raise InputError(
            f"A row should be a dict, a named tuple or a beam.Row, not {type(row).__name__}. Name its fields."
        )
    try:
        return to_json(fields, inf_nan_mode="null") + b"\n"
    except (PydanticSerializationError, UnicodeError):
        kinds = ", ".join(f"{name} ({type(value).__name__})" for name, value in fields.items() if not _is_json(value))
        raise InputError(
            f"A row has values that are not text, numbers or times: {kinds}. Convert or drop them."
        ) from None


def _plain(value: Any) -> Any:
    """With a dict for each record, and Python's own types for Beam's and NumPy's."""
    if value is None or type(value) in (str, int, float):
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.to_utc_datetime().replace(tzinfo=UTC) if isinstance(value, Timestamp) else value


def _is_json(value: Any) -> bool:
    try:
        to_json(value)
    except (PydanticSerializationError, UnicodeError):
        return False
    return True


def _sample(_name: str, lines: bytes) -> RowSample:
    step, rows = -(-len(lines) // SAMPLE_BYTES), lines.splitlines(keepends=True)
    return RowSample(len(lines), sum(map(zlib.crc32, rows)), [b"".join(rows[::step])])


def _merge(samples: Iterable[RowSample]) -> RowSample:
    merged = RowSample(0, 0, [])
    for sample in samples:
        largest = sorted(merged.batches + sample.batches, key=lambda batch: (len(batch), batch))[-SAMPLED_BATCHES:]
        merged = RowSample(merged.n_bytes + sample.n_bytes, merged.checksum + sample.checksum, largest)
    return merged
