"""One build as its workers see it: its settings, and the data that its stages pass on in the run's folder."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import polars as pl

from personaworlds.pipeline.inputs import InputPlan
from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.release.previous import PreviousVersion
from personaworlds.pipeline.runtime.spill import Bucket, BucketRows, Spill, shuffled_files_of
from personaworlds.pipeline.workdir.keys import KeySource
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.table import Table
from personaworlds.storage.buckets import into_buckets, read_buckets, to_bytes, write_buckets
from personaworlds.storage.location import Location
from personaworlds.transforms.topics import Embedder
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
    inputs: InputPlan | None
    """None until the input is planned, which for a `PCollection` happens inside the job."""
    key: KeySource
    tombstones: Tombstones
    taxonomy: str | None
    topics_from: Location | None
    overrides: tuple[Override, ...] = ()
    prunes_topics: bool = False
    """Whether the reused topics may come from users who were forgotten since."""
    previous: PreviousVersion | None = None
    """The version that the log is compared with, and that `--continue` carries on."""
    shuffles: bool = False
    """Whether rows reach their readers through the runner's shuffle."""
    readable: tuple[Data, ...] | None = None
    writable: tuple[Data, ...] | None = None
    """What the running stage has declared that it reads and writes. None, on the launcher, allows anything."""
    send: Callable[[BucketRows], None] | None = None
    """Hands rows of the running part to the runner's shuffle."""
    fetched: dict[Location, Any] = field(default_factory=dict, compare=False, repr=False)
    """The values and listings that this process has read. None of them changes once it is complete."""

    def save(self) -> None:
        (self.folder / "job.pickle").write_bytes(pickle.dumps(replace(self, fetched={})))

    @staticmethod
    def load(folder: Location) -> "Job":
        return pickle.loads((folder / "job.pickle").read_bytes())

    @staticmethod
    def is_saved(folder: Location) -> bool:
        return (folder / "job.pickle").is_file()

    def fits_saved_work(self) -> bool:
        """Whether an unfinished run of this job left its spill in the form that this one reads."""
        return self.is_saved(self.folder) and Job.load(self.folder).shuffles == self.shuffles

    @property
    def plan(self) -> InputPlan:
        assert self.inputs is not None
        return self.inputs

    @property
    def release(self) -> Location:
        """Where the release is written, until it has passed its checks."""
        return self.folder / "release"

    @property
    def spill(self) -> Location:
        return self.folder / "spill"

    def put_embedder(self, embedder: Embedder, for_workers: bool) -> None:
        """It holds a model of 100 MB, so it is written only if another process needs it."""
        if for_workers:
            (self.folder / "embedder").write_bytes(pickle.dumps(embedder))
        else:
            self.fetched[self.folder / "embedder"] = embedder

    def get_embedder(self) -> Embedder:
        file = self.folder / "embedder"
        return self.fetched.get(file) or pickle.loads(file.read_bytes())

    def put(self, value: object) -> None:
        path, content = self._path(type(value), self.writable), pickle.dumps(value)
        path.write_bytes(content)
        self.fetched[path] = content

    def get(self, kind: type[Value]) -> Value:
        return pickle.loads(self._fetch(self._path(kind, self.readable), Location.read_bytes))

    def write(self, spill: Spill, part: int | str, frame: pl.DataFrame, n_buckets: int = 1) -> None:
        """`n_buckets` is best the number of readers, but any number gives each reader its rows."""
        file, buckets = self._path(spill, self.writable) / f"{part}.arrow", into_buckets(frame, spill.key, n_buckets)
        if self.send is None or spill.per_part:
            write_buckets(file, buckets, n_buckets)
            return
        for number, rows in buckets.items():
            self.send(BucketRows(Bucket(spill.name, number, n_buckets), to_bytes(rows)))

    def read(self, spill: Spill, part: int) -> pl.DataFrame:
        """The rows that one part wrote."""
        return read_buckets([self._path(spill, self.readable) / f"{part}.arrow"])

    def gather(self, spill: Spill, part: int = 0, parts: int = 1) -> pl.DataFrame:
        """The rows whose key falls to one of `parts` readers, whoever wrote them."""
        return read_buckets(self._files(spill, part, parts), spill.key, part, parts)

    def gather_by_file(self, spill: Spill, part: int, parts: int) -> Iterator[pl.DataFrame]:
        """The same rows as `gather`, a file at a time."""
        return (read_buckets([file], spill.key, part, parts) for file in self._files(spill, part, parts))

    def write_table(self, table: Table, part: int, frame: pl.DataFrame) -> None:
        _require_declared(table, self.writable)
        parquet.write_part(self.release, table, part, frame)

    def read_table(self, table: Table, part: int, *where: pl.Expr, columns: Sequence[str] = ("*",)) -> pl.DataFrame:
        _require_declared(table, self.readable)
        return parquet.read_part(self.release, table, part, *where, columns=columns)

    def _files(self, spill: Spill, part: int, parts: int) -> list[Location]:
        listed = self._fetch(self._path(spill, self.readable), Location.files)
        files = [file for file in listed if file.name.endswith(".arrow")]
        return shuffled_files_of(files, part, parts) if self.shuffles else files

    def _fetch(self, location: Location, fetch: Callable[[Location], Value]) -> Value:
        if location not in self.fetched:
            self.fetched[location] = fetch(location)
        return self.fetched[location]

    def _path(self, data: Spill | type, declared: tuple[Data, ...] | None) -> Location:
        _require_declared(data, declared)
        return self.spill / name_of(data)


def _require_declared(data: Data, declared: tuple[Data, ...] | None) -> None:
    if declared is not None and data not in declared:
        raise LookupError(f"the stage does not declare this use of {name_of(data)}")
