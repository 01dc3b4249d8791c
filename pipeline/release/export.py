"""Writes some users of a release, user by user, in another format. One shard is in memory at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from personaworlds.reader.release import Release, files_of
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, json_keys, only_if_listed, require_writable
from personaworlds.transforms.exports.enriched_events import ExportTables
from personaworlds.transforms.exports.jsonl import jsonl_lines
from personaworlds.transforms.exports.personamem import Record, user_files
from personaworlds.transforms.exports.personamem.fields import APPS

EXPORT_RECORD, LONGMEMEVAL = "export.json", "longmemeval.json"
PERSONAMEM_FILES = tuple(f"/{name.lower()}.json" for name in (*APPS.values(), "calendar", "profile", "test"))


class ExportFormat(NamedTuple):
    path: str
    """The path of a user's file or folder, with `{}` for the user's id."""
    files: tuple[str, ...]
    """What follows that in the paths of the user's files."""
    folders: tuple[str, ...]
    """The release's folders whose tables this format may read."""
    write: Callable[[ExportTables, Callable[[str], Location]], None]

    def paths(self, users: Iterable[str]) -> set[str]:
        return {self.path.format(user_id) + name for user_id in users for name in self.files}


def export(release: Release, users: pl.Series, name: str, out: Location) -> None:
    """Writes the users in the format `name`."""
    export_format = FORMATS[name]
    start_export(release, users, name, out)
    for batch in files_of(release).batches(users):
        tables = read_tables(release, batch, export_format.folders)
        export_format.write(tables, lambda user_id: out / export_format.path.format(user_id))


def start_export(release: Release, users: pl.Series, name: str, out: Location) -> None:
    """Deletes an earlier export. `export.json` is written first, so an interrupted export can be removed too."""
    earlier = EXPORT.at(out)
    earlier.require_room([EXPORT_RECORD, *_paths(name, users)])
    require_writable(out)
    earlier.delete()  # Its users would mix with the new ones, even those forgotten since.
    record = {"format": name, "version": release.version, "source": release.manifest["source"], "users": list(users)}
    if "synthetic" in release.manifest:
        record["notice"] = release.manifest["synthetic"]["notice"]
    (out / EXPORT_RECORD).write_bytes(json.dumps(record, indent=1).encode() + b"\n")


def _paths(name: str, users: Iterable[str]) -> set[str]:
    return {LONGMEMEVAL} if name == "longmemeval" else FORMATS[name].paths(users)


def read_tables(release: Release, users: list[str], folders: tuple[str, ...]) -> ExportTables:
    tables = {
        name: pl.DataFrame(files_of(release).rows_of(name, users))
        for name, entry in release.manifest["tables"].items()
        if entry["folder"] in folders and "user_id" in entry["columns"]
    }
    tables["items"] = pl.DataFrame(files_of(release).items_of(users[0], tables["events"]["item_id"]))
    return tables | ({"topics": release.polars("topics")} if "truth" in folders else {})


def _listed_files(out: Location) -> set[str]:
    """The files that the `export.json` there speaks of."""
    try:
        record = json.loads((out / EXPORT_RECORD).read_bytes())
        return _paths(record["format"], record["users"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _write_jsonl(tables: ExportTables, path_of: Callable[[str], Location]) -> None:
    for (user_id,), lines in jsonl_lines(tables).group_by("user_id", maintain_order=True):
        path_of(user_id).write_bytes(lines["line"].str.join("\n").item().encode() + b"\n")


def _write_personamem(tables: ExportTables, path_of: Callable[[str], Location]) -> None:
    for user_id, files in user_files(tables):
        for name, content in files.items():
            with (path_of(user_id) / name).writing() as file:
                file.writelines(piece.encode() for piece in json_pieces(content))


def json_pieces(content: Record | Iterator[Record]) -> Iterator[str]:
    """Yields JSON in pieces, an array's elements one a line. It is ASCII, so it reads in any system's encoding."""
    if isinstance(content, dict):
        yield json.dumps(content, indent=2) + "\n"
        return
    yield "["
    for number, record in enumerate(content):
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"


FORMATS = {
    "jsonl": ExportFormat("{}.jsonl", ("",), ("world", "tasks"), _write_jsonl),
    "personamem-v3": ExportFormat("backend/{}", PERSONAMEM_FILES, ("world", "tasks", "truth"), _write_personamem),
}
EXPORT = Layout(
    {
        r"[0-9a-f]+\.jsonl": only_if_listed,
        r"backend/[0-9a-f]+/\w+\.json": only_if_listed,
        LONGMEMEVAL: only_if_listed,
        EXPORT_RECORD: json_keys("format", "version", "source"),
    },
    _listed_files,
)
