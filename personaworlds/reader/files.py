"""The Parquet files of one version, found through its manifest."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from personaworlds.storage.location import Location

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

PART_PATH = r"(world|truth|tasks)/\w+/part-\d{5}\.parquet"
HASHES_AT_ONCE, HASH_BLOCK_BYTES = 4, 8 * 2**20


class ReleaseError(Exception):
    """The release cannot be opened, or does not have what was asked for."""


@dataclass(frozen=True)
class ReleaseFiles:
    folder: Location
    manifest: dict[str, Any]

    def entry(self, table: str) -> dict[str, Any]:
        """What the manifest says of a table."""
        tables: dict[str, dict[str, Any]] = self.manifest["tables"]
        if table not in tables:
            raise ReleaseError(f"There is no table {table!r}. This release has: {', '.join(tables)}.")
        return tables[table]

    def shard_of(self, pseudonym: str) -> int:
        if not re.match("[0-9a-f]{8}", pseudonym):
            raise ReleaseError("That is not an id of this release: ids are pseudonyms of 20 hex digits.")
        return int(int(pseudonym[:8], 16) % self.manifest["shards"])

    def paths(self, table: str, parts: Iterable[int] | None = None) -> list[str]:
        """Within the release's folder."""
        entry = self.entry(table)
        numbers = range(entry["parts"]) if parts is None else parts
        return [f"{entry['folder']}/{table}/part-{part:05d}.parquet" for part in numbers]

    def dataset(self, table: str, parts: Iterable[int] | None = None) -> "Dataset":
        """For a scan that must be lazy. It opens only the first part, so `read` tells more of damage."""
        import pyarrow.dataset as ds  # It imports pandas, which a first build does without.

        paths = self.paths(table, parts)
        try:
            return ds.dataset([(self.folder / path).path for path in paths], filesystem=self.folder.fs)
        except (OSError, pa.ArrowException) as error:
            self.require_sound(paths)
            raise ReleaseError(f"The table {table} cannot be read ({error}). Fetch the release again.") from None

    def read(
        self,
        table: str,
        parts: Sequence[int] | None = None,
        columns: list[str] | None = None,
        where: pc.Expression | None = None,
    ) -> pa.Table:
        try:
            return self.dataset(table, parts).to_table(columns, where)
        except (OSError, pa.ArrowException):
            self.require_sound(self.paths(table, parts))
            raise

    @property
    def checksums(self) -> dict[str, str]:
        """Of the tables' parts. Whatever else a manifest lists is not ours to open."""
        listed = self.manifest.get("checksums", {})
        return {path: listed[path] for table in self.manifest["tables"] for path in self.paths(table) if path in listed}

    def damaged(self, paths: Iterable[str] | None = None) -> list[str]:
        """The parts, of these or of all, that are missing or do not have the manifest's checksum."""
        expected = self.checksums
        wanted = [path for path in (expected if paths is None else paths) if path in expected]
        with ThreadPoolExecutor(HASHES_AT_ONCE) as pool:
            found = list(pool.map(_checksum, [self.folder / path for path in wanted]))
        return [path for path, checksum in zip(wanted, found, strict=True) if checksum != expected[path]]

    def require_sound(self, paths: Iterable[str] | None = None) -> None:
        if damaged := self.damaged(paths):
            raise ReleaseError(self.describe_damage(damaged)) from None

    def describe_damage(self, paths: list[str]) -> str:
        file = self.folder / paths[0]
        state = "is damaged: it does not have the manifest's checksum" if file.exists() else "is missing"
        more = f" `personaworlds validate` lists this part and {len(paths) - 1:,} more." if paths[1:] else ""
        return f"{file} {state}. Fetch the release again, or run the `build` that made it, which mends it.{more}"

    def user_ids(self, parts: Sequence[int] | None = None) -> pl.Series:
        return pl.Series(self.read("users", parts, ["user_id"])["user_id"])

    def batches(self, user_ids: Iterable[str], size: int | None = None) -> Iterator[list[str]]:
        """These users in groups of at most `size` that share a shard, so that one read serves a group."""
        by_shard = defaultdict(list)
        for user_id in sorted(user_ids):
            by_shard[self.shard_of(user_id)].append(user_id)
        for _, users in sorted(by_shard.items()):
            step = size or len(users)
            yield from (users[start : start + step] for start in range(0, len(users), step))

    def rows_of(self, table: str, user_ids: Sequence[str]) -> pa.Table:
        """The rows of some users of one shard."""
        return self.read(table, [self.shard_of(user_ids[0])], where=pc.field("user_id").isin(user_ids))

    def items_of(self, user_id: str, item_ids: pl.Series) -> pa.Table:
        """These items' rows. A generated item is in the user's shard, and an observed one in the shard of its id."""
        wanted = item_ids.drop_nulls().unique().to_list()
        found = self._items([self.shard_of(user_id)], wanted)
        elsewhere = sorted(set(wanted) - set(found["item_id"].to_pylist()))
        if not elsewhere:
            return found
        return pa.concat_tables([found, self._items(sorted(set(map(self.shard_of, elsewhere))), elsewhere)])

    def _items(self, parts: list[int], item_ids: list[str]) -> pa.Table:
        return self.read("items", parts, where=pc.field("item_id").isin(pa.array(item_ids, pa.string())))


def _checksum(file: Location) -> str | None:
    if not file.info().is_file:
        return None
    digest = hashlib.sha256()
    with file.open() as stream:
        while block := stream.read(HASH_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
