"""The rows that one stage hands to a later one, and the two ways in which they reach their readers.

Either way they lie in the run's folder in between. On a workstation each writer leaves a file with all of its buckets,
and each reader opens every such file. Where opening a file is a request, the buckets go through the runner's shuffle
into a file for each bucket, and a reader opens only its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from personaworlds.storage.buckets import from_bytes, overlaps, write_buckets
from personaworlds.storage.location import Location


@dataclass(frozen=True)
class Spill:
    """A set of intermediate rows."""

    name: str
    description: str
    key: str | None = None
    """The column by which the rows are dealt to their readers. Without one, a reader takes them all."""
    per_part: bool = False
    """If so, each part's rows are read by the part with the same number, and need no shuffle."""


class Bucket(NamedTuple):
    """The key of the runner's shuffle."""

    spill: str
    number: int
    n_buckets: int


class BucketRows(NamedTuple):
    """One writer's rows of one bucket, as an Arrow stream."""

    bucket: Bucket
    content: bytes


def write_shuffled(folder: Location, bucket: Bucket, contents: Iterable[bytes]) -> None:
    """Writes what all writers had for one bucket."""
    rows = pa.concat_tables(map(from_bytes, contents))
    file = folder / f"{bucket.spill}/{bucket.number}-{bucket.n_buckets}.arrow"
    write_buckets(file, {bucket.number: rows}, bucket.n_buckets)


def shuffled_files_of(files: list[Location], part: int, parts: int) -> list[Location]:
    """Those of `write_shuffled`'s files that one reader needs. If it has no rows, any file gives it the schema."""
    buckets = (file.name.removesuffix(".arrow").split("-") for file in files)
    needed = [overlaps(int(number), int(n_buckets), part, parts) for number, n_buckets in buckets]
    return [file for file, is_needed in zip(files, needed, strict=True) if is_needed] or files[:1]
