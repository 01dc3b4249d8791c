"""A file or folder, on this machine or in an object store."""

import os
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

if TYPE_CHECKING:
    from personaworlds.storage.s3 import Bucket

# Arrow would retry a GCS request for 15 minutes, in silence, even when credentials are missing.
GCS_RETRY_SECONDS = 60
REQUESTS_AT_ONCE = 16
# Opening an S3 object fetches this much instead of asking for its size, so a small one takes a single request.
SMALL_FILE_BYTES = 1 << 20
# Above this an S3 upload goes in parts, several at once.
SINGLE_PUT_BYTES = 64 << 20
PARTIAL_NAME = r"\.[0-9a-f]{32}\.partial"


def partial_name() -> str:
    """A new name for a file or folder that is being written, which no user's file has."""
    return f".{uuid.uuid4().hex}.partial"


@cache
def _store(scheme: str, bucket: str, query: str) -> FileSystem:
    login, _, options = query.partition("?")
    if scheme == "gs" and "retry_limit_seconds=" not in options:
        options = f"{options}&retry_limit_seconds={GCS_RETRY_SECONDS}".lstrip("&")
    return FileSystem.from_uri(f"{scheme}://{login}{bucket}?{options}".rstrip("?"))[0]


@cache
def _s3_bucket(name: str, query: str) -> "Bucket":
    from personaworlds.storage.s3 import Bucket  # Here, so that local work does not wait for botocore.

    return Bucket(name, _store("s3", name, query))


def _type_of(entry: os.DirEntry[str]) -> FileType:
    if entry.is_dir(follow_symlinks=False):
        return FileType.Directory
    return FileType.File if entry.is_file(follow_symlinks=False) else FileType.Unknown


@dataclass(frozen=True, order=True)
class Location:
    """A path or URI. It holds only text, so it can be sent to a worker, which connects with its own credentials."""

    path: str
    scheme: str = ""
    query: str = field(default="", repr=False)
    """How to connect: the URI's `login@` and `?options`. It may hold a secret, so it is never shown."""

    @classmethod
    def of(cls, where: "str | os.PathLike[str] | Location") -> "Location":
        """From a path, or a URI such as `s3://bucket/folder` or `gs://bucket/folder`."""
        if isinstance(where, Location):
            return where
        text = os.fspath(where).removeprefix("file://")
        scheme, is_uri, rest = text.partition("://")
        if not is_uri:
            return cls(os.path.abspath(os.path.expanduser(text)))
        path, mark, query = rest.partition("?")
        login, at, _ = path.partition("/")[0].rpartition("@")
        return cls(path.removeprefix(login + at).rstrip("/"), scheme, login + at + mark + query)

    def __str__(self) -> str:
        return self.path if self.is_local else f"{self.scheme}://{self.path}"

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.path.rstrip('/')}/{name}", self.scheme, self.query)

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def fs(self) -> FileSystem:
        if self._s3:
            return self._s3.fs
        return LocalFileSystem() if self.is_local else _store(self.scheme, self.path.split("/")[0], self.query)

    @property
    def _s3(self) -> "Bucket | None":
        return _s3_bucket(self.path.split("/")[0], self.query) if self.scheme == "s3" else None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.path.rpartition("/")[0] or "/", self.scheme, self.query)

    @property
    def resolved(self) -> "Location":
        """With symbolic links followed."""
        return Location(os.path.realpath(self.path)) if self.is_local else self

    @property
    def is_link(self) -> bool:
        return self.is_local and os.path.islink(self.path)

    def info(self) -> FileInfo:
        if not (s3 := self._s3):
            return self.fs.get_file_info(self.path)
        return s3.file_info(self.path) or FileInfo(
            self.path, FileType.Directory if s3.is_folder(self.path) else FileType.NotFound
        )

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    def is_file(self) -> bool:
        """Unlike `exists`, this spends no second request on whether a missing file is a folder."""
        return self._s3.file_info(self.path) is not None if self._s3 else bool(self.info().is_file)

    def children(self) -> list["Location"]:
        """The files and folders directly inside, sorted; none if this is missing."""
        if self.is_local:
            return self._located(self._below(recursive=False))
        return [self / name for name in sorted({name for name, _ in self.entries()})]

    def entries(self) -> list[tuple[str, FileType]]:
        """The name and type of everything directly inside, sorted. A link's type is `Unknown`: it is not followed."""
        if self.is_local:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.path) as found:
                return sorted((entry.name, _type_of(entry)) for entry in found)
            return []
        if self.scheme == "gs":  # Arrow lists a GCS folder only if a marker object stands for it.
            return entries_among(self, self.files())
        return sorted((info.base_name, info.type) for info in self._below(recursive=False))

    def files(self) -> list["Location"]:
        """Every file below, sorted; none if this is missing."""
        return self._located([info for info in self._below(recursive=True) if info.is_file])

    def _below(self, recursive: bool) -> list[FileInfo]:
        if self._s3:
            return self._s3.below(self.path, recursive)
        return list(self.fs.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=recursive)))

    def _located(self, found: list[FileInfo]) -> list["Location"]:
        return sorted(Location(info.path, self.scheme, self.query) for info in found)

    def open(self) -> pa.NativeFile:
        """Opens the file for reading, with random access. In a store each read of a large file is a request."""
        return self._s3.open(self.path, SMALL_FILE_BYTES) if self._s3 else self.fs.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        if self._s3:
            return self._s3.read(self.path)[0]
        with self.open() as file:
            return bytes(file.read())

    @contextmanager
    def writing(self) -> Iterator[pa.NativeFile]:
        """A stream whose content appears whole or not at all, even if two writers race."""
        if not self.is_local:
            # Arrow completes an upload when its stream is dropped, so an error midway must come before it opens.
            buffer = pa.BufferOutputStream()
            yield buffer
            self._upload(buffer.getvalue())
            return
        os.makedirs(self.parent.path, exist_ok=True)
        partial = (self.parent / partial_name()).path
        try:
            with self.fs.open_output_stream(partial, compression=None) as stream:
                yield stream
            os.replace(partial, self.path)
        finally:
            with suppress(FileNotFoundError):
                os.remove(partial)

    def write_bytes(self, content: bytes | pa.Buffer) -> None:
        with self.writing() as stream:
            stream.write(content)

    def _upload(self, content: pa.Buffer) -> None:
        if self._s3 and content.size <= SINGLE_PUT_BYTES:
            self._s3.write(self.path, content.to_pybytes())
            return
        with self.fs.open_output_stream(self.path, compression=None) as stream:
            stream.write(content)

    def delete_if_empty(self) -> None:
        """Removes a folder that has no file. Nothing here removes a whole folder: see `ownership.OwnFiles`."""
        if self.is_local:
            with suppress(OSError):
                os.rmdir(self.path)
        elif self._s3:  # Other programs, and earlier versions of this one, keep a marker object for a folder.
            found = self._below(recursive=True)
            if not any(info.is_file for info in found):
                self._s3.delete([f"{marker.path}/" for marker in reversed(found)])
        elif self.info().type == FileType.Directory and not self.files():
            self.fs.delete_dir(self.path)

    def delete(self) -> None:
        """Removes this file, if it is there."""
        if self._s3:
            self._s3.delete([self.path])
        elif self.info().is_file:
            self.fs.delete_file(self.path)

    def delete_files(self, paths: Sequence[str]) -> None:
        """Removes these files below this folder, where they are there. S3 takes a thousand in a request."""
        files = [(self / path).path for path in paths]
        if self._s3:
            self._s3.delete(files)
            return

        def delete(file: str) -> None:
            with suppress(FileNotFoundError):
                self.fs.delete_file(file)

        with ThreadPoolExecutor(1 if self.is_local else REQUESTS_AT_ONCE) as pool:
            list(pool.map(delete, files))


def entries_among(folder: Location, files: Sequence[Location]) -> list[tuple[str, FileType]]:
    """The folder's `entries`, from a list of files that includes all those below it."""
    prefix = f"{folder.path}/"
    below = (file.path.removeprefix(prefix).partition("/") for file in files if file.path.startswith(prefix))
    return sorted({(name, FileType.Directory if slash else FileType.File) for name, slash, _ in below})
