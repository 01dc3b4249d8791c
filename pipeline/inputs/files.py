"""Expands paths, folders, globs and URIs into input files."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

# What counts as data inside a folder: a known extension, or the bare names that Spark and Hive write.
DATA_NAME = re.compile(
    r"(.*\.(csv|tsv|tab|psv|json|jsonl|ndjson|parquet|parq|pq)|part-[^.]*(\.txt)?|[0-9][0-9a-z_-]*)"
    r"(\.(gz|gzip|zst|zstd|bz2))?",
    re.IGNORECASE,
)
WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True, order=True)
class File:
    location: Location
    size: int
    modified: int

    def __str__(self) -> str:
        return str(self.location)

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Hive keeps in folder names, as in `day=2024-05-01/`."""
        pairs = (folder.split("=", 1) for folder in self.location.path.split("/")[:-1] if "=" in folder)
        return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Report a file that cannot be opened or decoded as bad input."""
    try:
        yield
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{what} cannot be read: {cause}. Check that it is whole and that you may read it.") from None


def find_files(inputs: Sequence[str], exclude: Container[Location] = ()) -> tuple[list[File], list[File]]:
    """The data files, each once and in order, and the other files seen in the named folders."""
    data: set[File] = set()
    others: set[File] = set()
    for name in inputs:
        with reading(name):
            chosen, passed_over = _expand(name)
        data.update(chosen)
        others.update(passed_over)
    own = {file for file in data | others if file.location in exclude}
    if data and data <= own:
        raise InputError(f"The input has only files that personaworlds wrote, such as {min(data)}. Name the log.")
    return sorted(data - own), sorted(others - data - own)


def _expand(name: str) -> tuple[list[File], list[File]]:
    location = Location.of(name)
    info = location.info()
    if info.is_file:
        return [_file(info, location)], []
    if info.type == fs.FileType.Unknown:
        raise InputError(f"{name} is a pipe or a device. The input is read more than once, so save it to a file.")
    is_folder = info.type == fs.FileType.Directory
    if not is_folder and not WILDCARD.search(location.path):
        raise InputError(f"{name} does not exist. Give a file, a folder or a glob.")
    matches = [info] if is_folder else _matches(location)
    chosen = [_file(match, location) for match in matches if match.is_file]
    inside = [file for match in matches if match.type == fs.FileType.Directory for file in _below(match.path, location)]
    chosen += [file for file in inside if DATA_NAME.fullmatch(file.location.name)]
    if not chosen:
        problem = "holds no CSV, TSV, JSON or Parquet file" if is_folder else "matches no file"
        raise InputError(f"{name} {problem}. Check the path, or name the files themselves.")
    return chosen, inside


def _file(info: fs.FileInfo, store: Location) -> File:
    return File(Location(info.path, store.scheme, store.query), info.size, info.mtime_ns or 0)


def _is_hidden(name: str) -> bool:
    """Whether a name is a tool's own, such as `_SUCCESS`, `_temporary`, `.part-0.crc` or Excel's `~$log.csv`."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _below(folder: str, store: Location) -> list[File]:
    found = store.fs.get_file_info(fs.FileSelector(folder, recursive=True))
    visible = (info for info in found if not any(map(_is_hidden, info.path.removeprefix(folder).split("/"))))
    return [_file(info, store) for info in visible if info.is_file]


def _matches(pattern: Location) -> list[fs.FileInfo]:
    parts = pattern.path.split("/")
    fixed = next(index for index, part in enumerate(parts) if WILDCARD.search(part))
    return list(_walk(replace(pattern, path="/".join(parts[:fixed]) or "/"), parts[fixed:]))


def _walk(folder: Location, parts: list[str]) -> Iterator[fs.FileInfo]:
    """What matches a glob below a folder, a level at a time; `**` is any number of levels."""
    part, rest = parts[0], parts[1:]
    if part == "**" and rest:
        yield from _walk(folder, rest)
    for child in folder.children():
        if not fnmatchcase(child.name, part) or (_is_hidden(child.name) and WILDCARD.match(part)):
            continue
        info = child.info()
        if not rest:
            yield info
        elif info.type == fs.FileType.Directory:
            yield from _walk(child, parts if part == "**" else rest)
