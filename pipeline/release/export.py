"""A cohort of a release, written user by user in another layout. One shard is in memory at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl
import pyarrow.dataset as ds

from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.exports.personamem import Record, user_files
from personaworlds.transforms.exports.scenes import Tables
from personaworlds.transforms.exports.stream import stream

RECEIPT = "export.json"


class Format(NamedTuple):
    path: str
    """Of a user's file or folder."""
    folders: tuple[str, ...]
    """Of the tables that it may read."""
    write: Callable[[Tables, Callable[[str], Location]], None]


def export(release: Release, users: pl.Series, name: str, out: Location) -> None:
    """The receipt comes first, so that the next export can clear away this one even if it is cut short."""
    layout = FORMATS[name]
    _remove_earlier(out)
    receipt = {"format": name, "version": release.version, "source": release.manifest["source"], "users": list(users)}
    (out / RECEIPT).write_bytes(json.dumps(receipt, indent=1).encode() + b"\n")
    homes = users.to_frame("user_id").with_columns(part=pl.Series(map(files_of(release).shard_of, users)))
    for (part,), cohort in homes.group_by("part", maintain_order=True):
        tables = _tables(release, part, cohort["user_id"], layout.folders)
        layout.write(tables, lambda user_id: out / layout.path.format(user_id))


def _tables(release: Release, part: int, users: pl.Series, folders: tuple[str, ...]) -> Tables:
    chosen = ds.field("user_id").isin(users.to_list())
    tables = {
        name: pl.DataFrame(files_of(release).dataset(name, [part]).to_table(filter=chosen))
        for name, entry in release.manifest["tables"].items()
        if entry["folder"] in folders and "user_id" in entry["columns"]
    }
    tables["items"] = pl.DataFrame(files_of(release).items_of(users[0], tables["events"]["item_id"]))
    return tables | ({"topics": release.polars("topics")} if "truth" in folders else {})


def _remove_earlier(out: Location) -> None:
    """Left in place, its users would mix with this cohort, and one forgotten since would stay."""
    if not (out / RECEIPT).exists():
        return
    try:
        earlier = json.loads((out / RECEIPT).read_bytes())
        paths = [FORMATS[earlier["format"]].path.format(u) for u in earlier["users"] if re.fullmatch("[0-9a-f]+", u)]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{out / RECEIPT} is not from this program. Name another --out.") from None
    for path in paths:
        (out / path).delete()


def _write_streams(tables: Tables, place: Callable[[str], Location]) -> None:
    for (user_id,), lines in stream(tables).group_by("user_id", maintain_order=True):
        place(user_id).write_bytes(lines["line"].str.join("\n").item().encode() + b"\n")


def _write_folders(tables: Tables, place: Callable[[str], Location]) -> None:
    for user_id, files in user_files(tables):
        for name, content in files.items():
            with (place(user_id) / name).writing() as file:
                file.writelines(piece.encode() for piece in _json(content))


def _json(content: Record | Iterator[Record]) -> Iterator[str]:
    """In ASCII, which code that opens files in its system's encoding can read. An array has an element a line."""
    if isinstance(content, dict):
        yield json.dumps(content, indent=2) + "\n"
        return
    yield "["
    for number, record in enumerate(content):
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"


FORMATS = {
    "jsonl": Format("{}.jsonl", ("world", "tasks"), _write_streams),
    "personamem-v3": Format("backend/{}", ("world", "tasks", "truth"), _write_folders),
}
