"""An input file: a whole file, a member of a zip archive, a sheet of a workbook, or rows that a program gave."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import CalamineError

from personaworlds.pipeline.inputs.workbooks import sheets_as_csv
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.package_data import read_toml
from personaworlds.storage.location import SMALL_FILE_BYTES, Location

FORMATS = read_toml(__package__, "formats.toml")
# In a store each read is a request, and decompressors and `readline` ask for 64 KB or less.
READ_AHEAD = 8 << 20
UNREADABLE = (OSError, EOFError, UnicodeError, NotImplementedError, pa.ArrowInvalid, BadZipFile, zlib.error)


@dataclass(frozen=True, order=True)
class File:
    location: Location
    size: int
    modified: int
    member: str = ""
    sheet: str = ""
    partitions: tuple[tuple[str, str | None], ...] = field(default=(), compare=False)
    """The columns that a table's log keeps for this file."""
    label: str = ""
    """What to call rows that a program gave, which have no path of their own."""
    content: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, label: str, number: int, content: bytes) -> "File":
        """Text in memory. `number` tells it from others with the same label."""
        return cls(Location(""), len(content), number, label=label, content=content)

    def __str__(self) -> str:
        return self.path + (f', sheet "{self.sheet}"' if self.sheet else "")

    @property
    def path(self) -> str:
        return self.label or str(self.location / self.member if self.member else self.location)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def constants(self) -> dict[str, str | None]:
        """The columns that all rows share: the file's names, and those that Hive writes as `day=2024-05-01/`."""
        if self.label:
            return {}
        folders = self.path.split("/")[:-1]
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        hive = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
        stem = re.sub(FORMATS["extensions"], "", self.name)
        names = {"file_name": stem, "folder_name": folders[-1], "file_path": self.path}
        return names | ({"sheet_name": self.sheet} if self.sheet else {}) | hive | dict(self.partitions)

    def open(self) -> pa.NativeFile:
        """The file's bytes; a sheet's are CSV."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        if self.sheet:
            return pa.BufferReader(sheets_of(replace(self, sheet="", size=0))[self.sheet])
        if self.member:
            return pa.PythonFile(archive_at(self.location, self.modified).open(self.member), "r")
        return self.location.open()

    def unpacked(self, start: int = 0, end: int | None = None, read_ahead: int = READ_AHEAD) -> pa.NativeFile:
        """The bytes, decompressed. Only a file that `is_plain` has ranges."""
        raw, buffer_size = self.open(), None if self.location.is_local else read_ahead
        if end is not None:
            return pa.input_stream(raw.get_stream(start, max(min(end, self.size) - start, 0)), None, buffer_size)
        return pa.input_stream(raw, _compression(raw), buffer_size)

    def head(self, size: int) -> bytes:
        with self.unpacked(read_ahead=size) as stream:
            return stream.read(size)

    def is_plain(self) -> bool:
        """Whether it can be read from any byte."""
        with self.open() as raw:
            return not (self.member or self.sheet or _compression(raw))

    def is_parquet(self) -> bool:
        """Whether it is Parquet rather than text. Fails if it is known to be neither."""
        with self.open() as raw:
            if raw.read(4) == b"PAR1":
                return True
        head = self.head(32).decode("latin-1")
        for what in (what for magic, what in FORMATS["unsupported"].items() if head.startswith(magic)):
            raise InputError(f"{self} is {what}.")
        return False


Input = str | File
"""A path, a glob or a URI, or rows that a program gave."""


def _compression(raw: pa.NativeFile) -> str | None:
    magic = raw.read(4).decode("latin-1")
    raw.seek(0)
    return next((name for mark, name in FORMATS["compressions"].items() if magic.startswith(mark)), None)


@lru_cache(maxsize=2)
def archive_at(location: Location, modified: int) -> ZipFile:
    """Kept open, as listing an archive anew for each of its members would take quadratic time."""
    try:
        return ZipFile(location.open() if location.is_local else io.BufferedReader(location.open(), SMALL_FILE_BYTES))
    except (BadZipFile, pa.ArrowInvalid):
        raise InputError(f"{location} is a zip archive or an Excel workbook that is cut short. Get it again.") from None


@lru_cache(maxsize=2)
def sheets_of(workbook: File) -> dict[str, bytes]:
    with workbook.open() as raw:
        return sheets_as_csv(raw.read())


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Report a file that cannot be opened or decoded as bad input."""
    try:
        yield
    except (*UNREADABLE, CalamineError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{what} cannot be read: {cause}. Check that it is whole and that you may read it.") from None
