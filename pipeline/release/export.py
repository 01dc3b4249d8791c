"""Writes some users of a release, user by user, in another format. One shard is in memory at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.exports.enriched_events import ExportTables
from personaworlds.transforms.exports.jsonl import jsonl_lines
from personaworlds.transforms.exports.personamem import Record, user_files

EXPORT_RECORD = "export.json"


class ExportFormat(NamedTuple):
    path: str
    """The path of a user's file or folder, with `{}` for the user's id."""
    folders: tuple[str, ...]
    """The release's folders whose tables this format may read."""
    write: Callable[[ExportTables, Callable[[str], Location]], None]


def export(release: Release, users: pl.Series, name: str, out: Location) -> None:
    """Writes the users in the format `name`. `export.json` goes first, so an interrupted export can be removed too."""
    export_format = FORMATS[name]
    _remove_earlier(out)
    record = {"format": name, "version": release.version, "source": release.manifest["source"], "users": list(users)}
    (out / EXPORT_RECORD).write_bytes(json.dumps(record, indent=1).encode() + b"\n")
    for batch in files_of(release).batches(users):
        tables = _read_tables(release, batch, export_format.folders)
        export_format.write(tables, lambda user_id: out / export_format.path.format(user_id))


def _read_tables(release: Release, users: list[str], folders: tuple[str, ...]) -> ExportTables:
    tables = {
        name: pl.DataFrame(files_of(release).rows_of(name, users))
        for name, entry in release.manifest["tables"].items()
        if entry["folder"] in folders and "user_id" in entry["columns"]
    }
    tables["items"] = pl.DataFrame(files_of(release).items_of(users[0], tables["events"]["item_id"]))
    return tables | ({"topics": release.polars("topics")} if "truth" in folders else {})


def _remove_earlier(out: Location) -> None:
    """Deletes an earlier export, whose users would otherwise mix with the new ones, even those forgotten since."""
    if not (out / EXPORT_RECORD).exists():
        return
    try:
        earlier = json.loads((out / EXPORT_RECORD).read_bytes())
        paths = [FORMATS[earlier["format"]].path.format(u) for u in earlier["users"] if re.fullmatch("[0-9a-f]+", u)]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{out / EXPORT_RECORD} is not from this program. Name another --out.") from None
    for path in paths:
        (out / path).delete()


def _write_jsonl(tables: ExportTables, path_of: Callable[[str], Location]) -> None:
    for (user_id,), lines in jsonl_lines(tables).group_by("user_id", maintain_order=True):
        path_of(user_id).write_bytes(lines["line"].str.join("\n").item().encode() + b"\n")


def _write_personamem(tables: ExportTables, path_of: Callable[[str], Location]) -> None:
    for user_id, files in user_files(tables):
        for name, content in files.items():
            with (path_of(user_id) / name).writing() as file:
                file.writelines(piece.encode() for piece in _json(content))


def _json(content: Record | Iterator[Record]) -> Iterator[str]:
    """Yields JSON in pieces, an array's elements one a line. It is ASCII, so it reads in any system's encoding."""
    if isinstance(content, dict):
        yield json.dumps(content, indent=2) + "\n"
        return
    yield "["
    for number, record in enumerate(content):
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"


FORMATS = {
    "jsonl": ExportFormat("{}.jsonl", ("world", "tasks"), _write_jsonl),
    "personamem-v3": ExportFormat("backend/{}", ("world", "tasks", "truth"), _write_personamem),
}
