"""Ways to copy, search and extend a built release in tests."""

import shutil
from unittest import mock

import polars as pl

from personaworlds.pipeline.release.parquet import checksum, write_part
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.manifest import TableEntry
from personaworlds.schemas.tables import TABLES
from personaworlds.transforms.privacy.keys import pseudonyms
from personaworlds.transforms.world.tables import conform
from tests.builds import KEY, build

LONER, LONERS_ITEMS, LONERS_TEXT = "raw-id-of-the-loner", ("own-1", "own-2", "own-3"), "a quiet walk along the towpath"
TWO_SHARDS = ("--set", "output.shards=2")


def copy_of(out, folder):
    return shutil.copytree(out, folder / "out")


def pseudonym(raw_id, key=KEY, kind="user"):
    return pseudonyms(pl.Series([raw_id]), kind, key.encode()).item()


def files_with(folder, text):
    """The files that hold the text, in their bytes or in a compressed Parquet value."""

    def holds(file):
        values = pl.read_parquet(file).write_json() if file.suffix == ".parquet" else ""
        return text in values or text.encode() in file.read_bytes()

    return [file for file in sorted(folder.rglob("*")) if file.is_file() and holds(file)]


def defined(*tables):
    """A context in which the program knows these tables too."""
    return mock.patch.dict(TABLES, {table.name: table for table in tables})


def put_table(version, table, rows):
    """Add or replace a per-user table in a version's folder, and keep its manifest true."""
    release = StoredRelease.read(version)
    manifest, rows = release.manifest, conform(pl.DataFrame(rows), table)
    for part in range(manifest.shards):
        home = pl.col("user_id").str.head(8).str.to_integer(base=16) % manifest.shards
        write_part(release.folder, table, part, rows.filter(home == part))
        manifest.checksums[table.file(part)] = checksum((release.folder / table.file(part)).read_bytes())
    columns = {column.name: str(column.type) for column in table.columns}
    manifest.tables[table.name] = TableEntry(
        folder=table.folder, parts=manifest.shards, rows=len(rows), columns=columns
    )
    (release.folder / "manifest.json").write_bytes(manifest.to_bytes())


def small_out(once, small_log):
    """The `--out` folder of the small log and a user who alone met some items, with version 1.0.0 in two shards."""

    def make(folder):
        rows = pl.read_csv(small_log, infer_schema=False)
        own = rows.head(3).with_columns(
            user_id=pl.lit(LONER), object_id=pl.Series(LONERS_ITEMS), object_text=pl.lit(LONERS_TEXT)
        )
        shared = rows.unique("object_id", maintain_order=True).tail(20).with_columns(user_id=pl.lit(LONER))
        pl.concat([rows, own, shared]).write_csv(folder / "log.csv")
        build(folder / "log.csv", folder / "out", *TWO_SHARDS)

    return once("small-built", make) / "out"
