"""Tells the program's files from the user's, so that nothing else is ever deleted or overwritten.

A file is ours if its path fits the layout of that kind of output, and either the folder's own record lists it or its
content proves it. Nothing else is kept on the side, so this holds in a copy, in an object store, after a crash and in
the folders of earlier versions. A symbolic link is never ours, nor is anything behind one.
"""

import os
import re
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileType

from personaworlds.storage.location import PARTIAL_NAME, REQUESTS_AT_ONCE, Location, entries_among, partial_name

Proof = Callable[[Location], bool]
"""Whether a file's content shows that the program wrote it."""

HEAD_BYTES = 4096


class FolderError(OSError):
    """A folder cannot take the output. The message names the place and the cure."""


def by_name(_file: Location) -> bool:
    """For a path that nobody else would choose, such as one below a hash of ours."""
    return True


def only_if_listed(_file: Location) -> bool:
    return False


def begins(pattern: bytes) -> Proof:
    def proof(file: Location) -> bool:
        with file.open() as stream:
            return re.match(pattern, stream.read(HEAD_BYTES), re.DOTALL) is not None

    return proof


def contains(pattern: bytes) -> Proof:
    """Reads the whole file, so it is for names that are seldom given to large ones."""
    return lambda file: re.search(pattern, file.read_bytes()) is not None


def json_keys(*keys: str) -> Proof:
    """For a JSON object that has these keys near its start, in this order."""
    return begins(rb"\{\s*" + rb".*?".join(f'"{key}":'.encode() for key in keys))


def parquet_columns(file: Location) -> list[str]:
    """The columns of a Parquet file; none if it is something else."""
    try:
        with file.open() as stream:
            return list(pq.read_schema(stream).names)
    except (OSError, ValueError, pa.ArrowException):
        return []


@dataclass(frozen=True, eq=False)
class Layout:
    """The files that one kind of output has."""

    proofs: Mapping[str, Proof]
    """By a regular expression for the path, in which `/` only parts names. Files are deleted in this order."""
    record: Callable[[Location], Container[str]] = lambda _: ()
    """The paths that a record in the folder lists, such as a manifest. They need no proof, so they may be damaged."""

    def at(self, folder: Location) -> "OwnFiles":
        return OwnFiles(folder, self)

    def folder_of(self, file: Location) -> Location | None:
        """The folder in which this file's path would fit the layout."""
        match = self._ending.search(file.path)
        return match and Location(file.path[: match.start()] or "/", file.scheme, file.query)

    @cached_property
    def _ending(self) -> re.Pattern[str]:
        return re.compile(f"/(?:{'|'.join(self.proofs)})$")


@dataclass(frozen=True)
class _Entry:
    """Something in the folder with a name that the layout uses."""

    path: str
    kind: FileType
    pattern: str | None
    """The layout's pattern for a file here; None where the layout has a folder."""


@dataclass(frozen=True)
class OwnFiles:
    """The program's files in one folder."""

    folder: Location
    layout: Layout

    def owns(self, path: str) -> bool:
        """Whether this plain file is ours."""
        if path in self._listed:
            return any(re.fullmatch(pattern, path) for pattern in self.layout.proofs)
        proofs = (proof for pattern, proof in self.layout.proofs.items() if re.fullmatch(pattern, path))
        try:
            return any(proof(self.folder / path) for proof in proofs)
        except (PermissionError, FileNotFoundError, IsADirectoryError):
            return False

    def paths(self) -> list[str]:
        return [entry.path for entry in self._own(self._entries()) if entry.pattern != PARTIAL_NAME]

    def has_room(self, paths: Iterable[str]) -> bool:
        """Whether writing these paths would replace only what is ours, and lead through no link."""
        return not any(self._obstacles(paths))

    def require_room(self, paths: Iterable[str], flag: str = "--out") -> None:
        for obstacle in self._obstacles(paths):
            raise FolderError(f"{obstacle}. Move it, or name another {flag}.")

    def write(self, path: str, content: bytes, flag: str = "--out") -> None:
        self.require_room([path], flag)
        (self.folder / path).write_bytes(content)

    def delete(self, which: Callable[[str], bool] = lambda _: True) -> list[str]:
        """Deletes our files, or `which` of them, and the folders below that this empties. Returns their paths."""
        entries = [entry for entry in self._entries() if which(entry.path)]
        order = [PARTIAL_NAME, *self.layout.proofs]
        doomed = sorted(self._own(entries), key=lambda entry: order.index(str(entry.pattern)))
        for _, group in groupby(doomed, key=lambda entry: entry.pattern):
            self.folder.delete_files([entry.path for entry in group])
        emptied = {entry.path.partition("/")[0] for entry in doomed}
        for entry in reversed(entries):
            top, slash, _ = entry.path.partition("/")
            is_emptied = entry.kind == FileType.Directory and not entry.pattern and top in emptied
            if is_emptied and (self.folder.is_local or not slash):  # In a store, the folders below go with it.
                (self.folder / entry.path).delete_if_empty()
        return [entry.path for entry in doomed]

    def delete_with_folder(self, which: Callable[[str], bool] = lambda _: True) -> list[str]:
        """Deletes our files, and then a folder that we named, unless something else is in it."""
        if deleted := self.delete(which):
            self.folder.delete_if_empty()
        return deleted

    @cached_property
    def _listed(self) -> Container[str]:
        return self.layout.record(self.folder)

    def _obstacles(self, paths: Iterable[str]) -> Iterator[str]:
        wanted = set(paths)
        folders = {path[: slash.start()] for path in wanted for slash in re.finditer("/", path)}
        if self.folder.is_file():
            yield f"{self.folder} is a file, where a folder is needed"
            return
        entries = list(self._entries())
        for entry in entries:
            place, is_file = self.folder / entry.path, entry.kind == FileType.File
            if entry.path in folders and entry.kind != FileType.Directory:
                yield f"{place} is {'a file' if is_file else 'a link'}, where a folder is needed"
            elif entry.path in wanted and not (is_file and self.owns(entry.path)):
                yield f"{place} was not made by personaworlds, so it is not replaced"
        for path in sorted((wanted | folders) - {entry.path for entry in entries}) if self.folder.is_local else ():
            if os.path.lexists((self.folder / path).path):  # On a disk that ignores case.
                yield f"{self.folder / path} is taken, by a name that differs only in its capitals"

    def _own(self, entries: Iterable[_Entry]) -> list[_Entry]:
        files = [entry for entry in entries if entry.kind == FileType.File and entry.pattern]
        with ThreadPoolExecutor(1 if self.folder.is_local else REQUESTS_AT_ONCE) as pool:
            verdicts = list(pool.map(lambda entry: entry.pattern == PARTIAL_NAME or self.owns(entry.path), files))
        return [entry for entry, is_ours in zip(files, verdicts, strict=True) if is_ours]

    def _entries(self) -> Iterator[_Entry]:
        return self._walk("", self.layout.proofs)

    def _walk(self, above: str, patterns: Collection[str], files: list[Location] | None = None) -> Iterator[_Entry]:
        """Parents before their children. Only the folders that the layout names are entered.

        In a store, one listing of each such folder gives the `files` for all the levels below it.
        """
        depth, here = above.count("/"), self.folder / above.rstrip("/") if above else self.folder
        steps = {pattern: pattern.split("/")[depth:] for pattern in patterns}
        if above and files is None and not here.is_local:
            files = here.files()
        for name, kind in here.entries() if files is None else entries_among(here, files):
            fitting = [pattern for pattern, rest in steps.items() if re.fullmatch(rest[0], name)]
            deeper = [pattern for pattern in fitting if len(steps[pattern]) > 1]
            as_file = next((pattern for pattern in fitting if pattern not in deeper), None)
            if kind == FileType.File and re.fullmatch(PARTIAL_NAME, name):  # Of a write that was killed.
                yield _Entry(above + name, kind, PARTIAL_NAME)
            elif fitting:
                yield _Entry(above + name, kind, as_file)
            if deeper and kind == FileType.Directory:
                yield from self._walk(f"{above}{name}/", deeper, files and _below(here / name, files))


def _below(folder: Location, files: list[Location]) -> list[Location]:
    """Of these sorted files. `0` is the character after `/`."""
    start, end = (bisect_left(files, folder.path + mark, key=lambda file: file.path) for mark in "/0")
    return files[start:end]


def require_writable(folder: Location, flag: str = "--out") -> None:
    """Fails unless a file can be written in the folder, or the folder made. Permissions alone do not tell."""
    try:
        if folder.is_local:
            nearest = folder
            while not os.path.lexists(nearest.path):
                nearest = nearest.parent
            tempfile.TemporaryFile(dir=nearest.path).close()
        else:
            (probe := folder / partial_name()).write_bytes(b"")
            with suppress(OSError):  # A bucket may allow writing and not deleting.
                probe.delete()
    except OSError as error:
        cause = error.strerror or str(error).strip().partition("\n")[0]
        raise FolderError(f"{folder} cannot be written ({cause}). Allow that, or name another {flag}.") from None
