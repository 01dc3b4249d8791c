"""Expands paths, folders, globs, URIs, archives and tables into input files."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from pyarrow import fs

from personaworlds.pipeline.inputs import containers, lakehouse
from personaworlds.pipeline.inputs.files import FORMATS, File, Input, reading
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

WILDCARD = re.compile(r"[*?\[]")
# No table format keeps its rows in such a file, so it may be named wherever it lies.
NEVER_IN_A_TABLE = re.compile(r".*\.(csv|tsv|jsonl|ndjson|dat|xlsx|zip)(\.\w+)?", re.IGNORECASE)


def find_files(
    inputs: Sequence[Input], options: ReadOptions, exclude: Container[Location] = ()
) -> tuple[list[File], list[File]]:
    """The data files, each once and in order, and the other files seen in the named folders and archives."""
    search = _Search(options, exclude)
    data = {file for name in inputs for file in search.expand(name)}
    if not data and search.own:
        raise InputError(f"The input has only files that personaworlds wrote, such as {min(search.own)}. Name the log.")
    if not data:
        names = sorted({file.name for file in search.seen})
        raise InputError(
            f"{', '.join(map(str, inputs))} holds no file that {options.finder.section}.members or the path matches. "
            f"Its files are: {listed(names)}."
        )
    return sorted(data), [] if options.settings.members else sorted(search.seen - data - search.opened)


def files_in(inputs: Sequence[Input], options: ReadOptions, exclude: Container[Location] = ()) -> list[File]:
    """Every file that the inputs name or hold, data or not, as far as they can be listed."""
    search = _Search(options, exclude)
    for name in inputs:
        with suppress(InputError):
            search.seen.update(search.expand(name))
    return sorted(search.seen)


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


class _Search:
    def __init__(self, options: ReadOptions, exclude: Container[Location]) -> None:
        self.options, self.exclude = options, exclude
        self.own: list[File] = []
        self.seen: set[File] = set()
        self.opened: set[File] = set()

    def expand(self, name: Input) -> list[File]:
        if isinstance(name, File):
            return [name]
        with reading(name):
            location, patterns = Location.of(name), self.options.settings.members
            inner = re.fullmatch(r"(.*?\.zip)/(.+)", location.path, re.IGNORECASE)
            if inner and (archive := replace(location, path=inner[1])).info().is_file:
                location, patterns = archive, (inner[2],)
            info = location.info()
            if info.is_file and lakehouse.ICEBERG_METADATA.fullmatch(location.name):
                return lakehouse.table_files(location, "Iceberg")
            files = self._files(name, location, info)
        return [part for file in files for part in self._unpacked(file, patterns, by_content=info.is_file)]

    def _files(self, name: str, location: Location, info: fs.FileInfo) -> list[File]:
        if info.type == fs.FileType.Unknown:
            raise InputError(f"{name} is a pipe or a device. The input is read more than once, so save it to a file.")
        if info.type == fs.FileType.NotFound and not WILDCARD.search(location.path):
            raise InputError(f"{name} does not exist. Give a file, a folder or a glob.")
        matches = _matches(location) if info.type == fs.FileType.NotFound else [info]
        n_own = len(self.own)
        files = self._not_ours([_file(match, location) for match in matches if match.is_file])
        folders = [replace(location, path=match.path) for match in matches if match.type == fs.FileType.Directory]
        suspects = [*folders, *(file.location for file in files if not NEVER_IN_A_TABLE.fullmatch(file.name))]
        lakehouse.refuse_parts_of_tables([Location.of(_resolved(at)) if at.is_local else at for at in suspects])
        if info.is_file:
            return files
        below = {folder: self._not_ours(_below(folder)) for folder in folders}
        tables = lakehouse.tables_among([file.location.path for found in below.values() for file in found])
        in_tables = tuple(f"{table}/" for table in tables)
        loose = [
            file
            for folder, found in below.items()
            for file in found
            if not file.location.path.startswith(in_tables) and _is_visible(file.location.path[len(folder.path) :])
        ]
        for table, kind in tables.items():
            files += lakehouse.table_files(replace(location, path=table), kind)
        files += self._chosen(loose, self.options.settings.members, has_data=bool(files))
        if not files and len(self.own) == n_own and not (loose and self.options.settings.members):
            problem = "matches no file" if info.type == fs.FileType.NotFound else "holds no CSV, JSON or Parquet file"
            raise InputError(f"{name} {problem}. Check the path, or name the files themselves.")
        return files

    def _not_ours(self, files: list[File]) -> list[File]:
        own = {file for file in files if file.location in self.exclude}
        self.own += own
        return [file for file in files if file not in own]

    def _chosen(self, files: list[File], patterns: Sequence[str], has_data: bool = False) -> list[File]:
        """Those of a folder's or an archive's files that are read."""
        self.seen.update(files)
        if patterns:
            chosen = [file for file in files if any(is_match(file.path, pattern) for pattern in patterns)]
            return chosen or [file for file in files if not file.member and file.name.lower().endswith(".zip")]
        chosen = [file for file in files if re.fullmatch(FORMATS["data_name"], file.name)]
        if chosen or has_data:
            return chosen
        return [file for file in files if re.fullmatch(FORMATS["second_choice_name"], file.name)]

    def _unpacked(self, file: File, patterns: Sequence[str], by_content: bool) -> list[File]:
        with reading(file):
            kind = containers.kind_of(file, by_content)
            if kind == "file":
                return [file]
            self.opened.add(file)
            if kind == "workbook":
                return containers.sheets(file, self.options)
            members = containers.members(file)
        for table, kind in lakehouse.tables_among([member.path for member in members]).items():
            raise InputError(f"{table} is a {kind} table, whose files may hold deleted rows. Unpack the archive.")
        visible = [member for member in members if _is_visible(member.member.removeprefix("./"))]
        chosen = self._chosen(visible, patterns) or (visible if len(visible) == 1 and not patterns else [])
        if not chosen and not patterns:
            setting = f"{self.options.finder.section}.members"
            raise InputError(f"{file} holds no CSV, JSON or Parquet file. Name the files to read in {setting}.")
        return [part for member in chosen for part in self._unpacked(member, (), by_content=False)]


def is_match(path: str, pattern: str) -> bool:
    """Whether the path ends in the pattern, or lies in a folder that does. Capitals do not matter."""
    whole, end = PurePosixPath(path.lower()), pattern.lower().removeprefix("**/").strip("/")
    is_data = re.fullmatch(FORMATS["data_name"], whole.name) and not WILDCARD.search(end.rpartition("/")[2])
    return whole.match(end) or bool(is_data and whole.parent.match(end))


def _resolved(place: Location) -> str:
    return os.path.realpath(place.path) if place.is_local else str(place)


def _file(info: fs.FileInfo, store: Location) -> File:
    return File(replace(store, path=info.path), info.size, info.mtime_ns or 0)


def _is_visible(path: str) -> bool:
    """Whether no name in it is a tool's own, such as `_SUCCESS`, `_temporary`, `.part-0.crc` or Excel's `~$log.csv`."""
    return not any(name.startswith((".", "_", "~$")) and "=" not in name for name in path.split("/"))


def _below(folder: Location) -> list[File]:
    found = folder.fs.get_file_info(fs.FileSelector(folder.path, recursive=True))
    return [_file(info, folder) for info in found if info.is_file]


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
        if not fnmatchcase(child.name, part) or (WILDCARD.match(part) and not _is_visible(child.name)):
            continue
        info = child.info()
        if not rest:
            yield info
        elif info.type == fs.FileType.Directory:
            yield from _walk(child, parts if part == "**" else rest)
