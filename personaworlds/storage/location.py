"""A file or folder, on this machine or in an object store."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

# Arrow would retry a GCS request for 15 minutes, in silence, even when credentials are missing.
GCS_RETRY_SECONDS = 60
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
        return LocalFileSystem() if self.is_local else _store(self.scheme, self.path.split("/")[0], self.query)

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
        return self.fs.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    def children(self) -> list["Location"]:
        """The files and folders directly inside, sorted; none if this is missing."""
        if self.scheme == "gs":  # Arrow lists a GCS folder only if a marker object stands for it.
            names = {file.path.removeprefix(f"{self.path}/").partition("/")[0] for file in self.files()}
            return [self / name for name in sorted(names)]
        return self._located(self.fs.get_file_info(FileSelector(self.path, allow_not_found=True)))

    def entries(self) -> list[tuple[str, FileType]]:
        """The name and type of everything directly inside, sorted. A link's type is `Unknown`: it is not followed."""
        if self.is_local:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.path) as found:
                return sorted((entry.name, _type_of(entry)) for entry in found)
            return []
        if self.scheme == "gs":
            below = (file.path.removeprefix(f"{self.path}/").partition("/") for file in self.files())
            return sorted({(name, FileType.Directory if slash else FileType.File) for name, slash, _ in below})
        listed = self.fs.get_file_info(FileSelector(self.path, allow_not_found=True))
        return sorted((info.base_name, info.type) for info in listed)

    def files(self) -> list["Location"]:
        """Every file below, sorted; none if this is missing."""
        found = self.fs.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=True))
        return self._located([info for info in found if info.is_file])

    def _located(self, found: list[FileInfo]) -> list["Location"]:
        return sorted(Location(info.path, self.scheme, self.query) for info in found)

    def open(self) -> pa.NativeFile:
        """Opens the file for reading, with random access."""
        return self.fs.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return bytes(file.read())

    @contextmanager
    def writing(self) -> Iterator[pa.NativeFile]:
        """A stream whose content appears whole or not at all, even if two writers race."""
        if not self.is_local:
            # Arrow completes an upload when its stream is dropped, so an error midway must come before it opens.
            buffer = pa.BufferOutputStream()
            yield buffer
            with self.fs.open_output_stream(self.path, compression=None) as stream:
                stream.write(buffer.getvalue())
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

    def delete_if_empty(self) -> None:
        """Removes a folder that has no file. Nothing here removes a whole folder: see `ownership.OwnFiles`."""
        if self.is_local:
            with suppress(OSError):
                os.rmdir(self.path)
        elif self.info().type == FileType.Directory and not self.files():  # A store may keep a marker object for it.
            self.fs.delete_dir(self.path)

    def delete(self) -> None:
        """Removes this file, if it is there."""
        if self.info().is_file:
            self.fs.delete_file(self.path)
