"""The Parquet files of one version, found through its manifest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds

from personaworlds.storage.location import Location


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

    def paths(self, table: str, parts: Iterable[int] | None = None) -> list[Location]:
        entry = self.entry(table)
        numbers = range(entry["parts"]) if parts is None else parts
        return [self.folder / f"{entry['folder']}/{table}/part-{part:05d}.parquet" for part in numbers]

    def dataset(self, table: str, parts: Iterable[int] | None = None) -> ds.Dataset:
        try:
            return ds.dataset([file.path for file in self.paths(table, parts)], filesystem=self.folder.fs)
        except (OSError, pa.ArrowInvalid) as error:
            raise ReleaseError(f"The table {table} cannot be read ({error}). Fetch the release again.") from None

    def user_ids(self, parts: Iterable[int] | None = None) -> pl.Series:
        return pl.Series(self.dataset("users", parts).to_table(["user_id"])["user_id"])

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
        return self.dataset(table, [self.shard_of(user_ids[0])]).to_table(filter=ds.field("user_id").isin(user_ids))

    def items_of(self, user_id: str, item_ids: pl.Series) -> pa.Table:
        """These items' rows. A generated item is in the user's shard, and an observed one in the shard of its id."""
        wanted = item_ids.drop_nulls().unique().to_list()
        found = self._items([self.shard_of(user_id)], wanted)
        elsewhere = sorted(set(wanted) - set(found["item_id"].to_pylist()))
        if not elsewhere:
            return found
        return pa.concat_tables([found, self._items(sorted(set(map(self.shard_of, elsewhere))), elsewhere)])

    def _items(self, parts: list[int], item_ids: list[str]) -> pa.Table:
        return self.dataset("items", parts).to_table(filter=ds.field("item_id").isin(pa.array(item_ids, pa.string())))
