"""One version of a dataset, described by its own manifest."""

import json
import os
import re
from datetime import datetime
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from personaworlds.reader.files import ReleaseError, ReleaseFiles
from personaworlds.reader.sql import connect, identifier, macros
from personaworlds.reader.world import World
from personaworlds.schemas.vocabulary import sql_list
from personaworlds.storage.location import Location

NEWEST_FORMAT = 1
MANIFEST, LATEST, WITHDRAWN = "manifest.json", "LATEST", "WITHDRAWN.md"
VERSION = re.compile(r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)", re.ASCII)


def open_release(path: str | os.PathLike[str] | Location) -> "Release":
    """Open a version folder, or the latest version in a build's `--out` folder. `s3://` and `gs://` work too."""
    folder = Location.of(path)
    if not (folder / MANIFEST).exists() and (folder / LATEST).exists():
        version = (folder / LATEST).read_bytes().decode("utf-8-sig", "replace").strip()
        if not VERSION.fullmatch(version):
            raise ReleaseError(f"{folder / LATEST} should hold a version such as 1.0.0. Name a version folder instead.")
        folder = folder / version
    if (folder / WITHDRAWN).exists():
        raise ReleaseError(f"{folder} was withdrawn; {WITHDRAWN} there says why. Use a later version.")
    if not (folder / MANIFEST).exists():
        raise ReleaseError(
            f"{folder} is not a release: it has neither {MANIFEST} nor {LATEST}. Name a build's --out folder."
        )
    try:
        return Release(folder, json.loads((folder / MANIFEST).read_bytes()))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReleaseError(
            f"{folder / MANIFEST} is damaged ({error!r}). Fetch the release again, or move that file away and run "
            "the `build` that made it."
        ) from None


class Release:
    """One version of a dataset, with its tables and its users' worlds. `open_release` makes it."""

    def __init__(self, folder: Location, manifest: dict[str, Any]) -> None:
        if manifest["format"] > NEWEST_FORMAT:
            raise ReleaseError(
                f"{folder} is in format {manifest['format']}, and this program reads up to format {NEWEST_FORMAT}. "
                "Upgrade personaworlds."
            )
        self._files = ReleaseFiles(folder, manifest)
        self.manifest = manifest
        self.version: str = manifest["version"]
        self.tables: tuple[str, ...] = tuple(manifest["tables"])
        for name, entry in manifest["tables"].items():
            if not re.fullmatch(r"\w+/\w+", f"{entry['folder']}/{name}"):
                raise ValueError("a table's path leads outside the release")

    def __repr__(self) -> str:
        return f"<Release {self.version} at {self._files.folder}>"

    def arrow(self, table: str, user_id: str | None = None) -> pa.Table:
        """A whole table, or one user's rows of it, read from that user's shard alone."""
        if user_id is None:
            return self._files.read(table)
        if "user_id" not in self._files.entry(table)["columns"]:
            raise ReleaseError(f"The table {table} is shared by all users; ask for it without a user.")
        return self._files.rows_of(table, [user_id])

    def polars(self, table: str, user_id: str | None = None) -> pl.DataFrame:
        """The same as `arrow`, for polars."""
        return pl.DataFrame(self.arrow(table, user_id))

    def duckdb(self) -> duckdb.DuckDBPyConnection:
        """A new connection in UTC, with a view per table and the as-of macros."""
        database = connect()
        for name in self.tables:
            if self._files.folder.is_local and not re.search(r"[*?\[]", self._files.folder.path):
                files = sql_list((self._files.folder / path).path for path in self._files.paths(name))
                source = f"read_parquet([{files}], hive_partitioning = false)"
                try:
                    database.execute(f"CREATE VIEW {identifier(name)} AS FROM {source}")
                except duckdb.Error:
                    self._files.require_sound(self._files.paths(name))
                    raise
            else:  # DuckDB needs a download to reach an object store, and takes a bracket in a path for a pattern.
                database.register(name, self._files.dataset(name))
        for macro in macros(self.tables).values():
            database.execute(macro)
        return database

    def world(self, user_id: str, as_of: datetime | str | None = None) -> World:
        """One user's world as it stood before `as_of` (UTC unless it has a zone), or after its last event."""
        if not len(self.arrow("users", user_id)):
            raise ReleaseError(f"Version {self.version} has no such user. The table `users` lists their ids.")
        return World(self._files, user_id, as_of)


def withheld_users(release: Release) -> pl.Series:
    """The users who have no rows in `truth/`: the test split of a blind copy, and otherwise nobody."""
    if "blind" not in release.manifest:
        return pl.Series("user_id", [], pl.String)
    return release.polars("users").filter(split="test")["user_id"]


def files_of(release: Release) -> ReleaseFiles:
    """The release's files, for reading by shard, which the program needs and `Release` does not make public."""
    return release._files  # noqa: SLF001
