"""One build as its workers see it: its settings, and the data that its stages pass on in the run's folder."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from personaworlds.pipeline.inputs import InputPlan
from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.release.previous import PreviousVersion
from personaworlds.pipeline.runtime.spill import Spill, read_buckets, write_buckets
from personaworlds.pipeline.workdir.keys import KeySource
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.table import Table
from personaworlds.storage.location import Location
from personaworlds.transforms.topics.overrides import Override

Data = Spill | Table | type
"""What a stage can read or write: intermediate rows, a table of the release, or the run's one value of a class."""

Value = TypeVar("Value")


def name_of(data: Data) -> str:
    return data.__name__ if isinstance(data, type) else data.name


@dataclass(frozen=True)
class Job:
    folder: Location
    work: Location
    settings: Settings
    plan: InputPlan
    key: KeySource
    tombstones: Tombstones
    taxonomy: str | None
    topics_from: Location | None
    overrides: tuple[Override, ...] = ()
    prunes_topics: bool = False
    """Whether the reused topics may come from users who were forgotten since."""
    previous: PreviousVersion | None = None
    """The version that the log is compared with, and that `--continue` carries on."""
    readable: tuple[Data, ...] | None = None
    writable: tuple[Data, ...] | None = None
    """What the running stage has declared that it reads and writes. None, on the launcher, allows anything."""

    def save(self) -> None:
        (self.folder / "job.pickle").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(folder: Location) -> "Job":
        return pickle.loads((folder / "job.pickle").read_bytes())

    @property
    def release(self) -> Location:
        """Where the release is written, until it has passed its checks."""
        return self.folder / "release"

    @property
    def embedder(self) -> Location:
        return self.folder / "embedder"

    def put(self, value: object) -> None:
        self._path(type(value), self.writable).write_bytes(pickle.dumps(value))

    def get(self, kind: type[Value]) -> Value:
        return pickle.loads(self._path(kind, self.readable).read_bytes())

    def write(self, spill: Spill, part: int | str, frame: pl.DataFrame, bucket: pl.Expr | None = None) -> None:
        write_buckets(self._path(spill, self.writable) / f"{part}.arrow", frame, bucket)

    def read(self, spill: Spill, part: int) -> pl.DataFrame:
        """The rows that one part wrote."""
        return read_buckets([self._path(spill, self.readable) / f"{part}.arrow"])

    def gather(self, spill: Spill, part: int = 0, parts: int = 1) -> pl.DataFrame:
        """The rows in the buckets `b` with `b % parts == part`, whoever wrote them: the reading side of a shuffle."""
        return read_buckets(self._files(spill), part, parts)

    def gather_by_file(self, spill: Spill, part: int, parts: int) -> Iterator[pl.DataFrame]:
        """The same rows as `gather`, a file at a time."""
        return (read_buckets([file], part, parts) for file in self._files(spill))

    def write_table(self, table: Table, part: int, frame: pl.DataFrame) -> None:
        _require_declared(table, self.writable)
        parquet.write_part(self.release, table, part, frame)

    def read_table(self, table: Table, part: int, **options: Any) -> pl.DataFrame:
        _require_declared(table, self.readable)
        return parquet.read_part(self.release, table, part, **options)

    def _files(self, spill: Spill) -> list[Location]:
        return [file for file in self._path(spill, self.readable).files() if file.name.endswith(".arrow")]

    def _path(self, data: Spill | type, declared: tuple[Data, ...] | None) -> Location:
        _require_declared(data, declared)
        return self.folder / "spill" / name_of(data)


def _require_declared(data: Data, declared: tuple[Data, ...] | None) -> None:
    if declared is not None and data not in declared:
        raise LookupError(f"the stage does not declare this use of {name_of(data)}")
