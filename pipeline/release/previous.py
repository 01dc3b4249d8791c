"""The version before the one that is being built: whether it can be continued, and its rows for some users."""

import json
import math
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from personaworlds.pipeline.config import publishable
from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.errors import CheckFailure, InputError
from personaworlds.schemas.manifest import Continued
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables.life import ITEMS
from personaworlds.schemas.tables.topics import TOPICS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.world.continuation.recall import USER_TABLES, Previous

# The past was written under these. With others, its times would move, or its words show what they are meant to hide.
FIXED_SETTINGS = (
    "seed",
    *("privacy.preset", "privacy.crowd", "privacy.sensitive", "privacy.user_text", "privacy.item_text"),
    *("privacy.rare_items", "privacy.max_shift_minutes", "privacy.time_step", "tasks.history_tokens"),
)
START_ANEW = "build once without --continue, which starts every life anew"


@dataclass(frozen=True)
class PreviousVersion:
    release: StoredRelease
    is_continued: bool
    """If not, the log is only compared with it."""
    allow_shrink: bool = False

    @property
    def n_topics(self) -> int:
        return self.release.manifest.tables[TOPICS.name].rows

    def parts(self, part: int, n_parts: int) -> range:
        """The version's parts that can hold the users of one of `n_parts` parts by hash."""
        shards = self.release.manifest.shards
        step = math.gcd(shards, n_parts)
        return range(part % step, shards, step)

    def read(self, table: Table, part: int, **options: Any) -> pl.DataFrame:
        return read_verified(self.release, table, part, f"or {START_ANEW}", **options)

    def lives_of(self, user_ids: pl.Series, part: int, n_parts: int) -> Previous:
        """These users' rows, in today's columns. A table that the version does not have is empty."""
        parts = self.parts(part, n_parts)

        def rows(table: Table, numbers: range, kept: pl.Expr, **options: Any) -> pl.DataFrame:
            schema = pl.Schema(table.schema)
            if table.name not in self.release.manifest.tables:
                return schema.to_frame()
            stored = pl.concat(self.read(table, number, **options).filter(kept) for number in numbers)
            return table.with_defaults(stored).select(schema.names()).cast(schema)

        tables = {table.name: rows(table, parts, pl.col("user_id").is_in(user_ids.implode())) for table in USER_TABLES}
        theirs = pl.col("item_id").is_in(tables["events"].filter(origin=Origin.GENERATED)["item_id"].implode())
        items = rows(ITEMS, parts, theirs, filters=[("origin", "=", str(Origin.GENERATED))])
        return tables | {ITEMS.name: items, TOPICS.name: rows(TOPICS, range(1), pl.lit(True))}


def read_verified(release: StoredRelease, table: Table, part: int, otherwise: str, **options: Any) -> pl.DataFrame:
    """Reads one part after verifying its checksum, so that damage cannot enter a new version under a fresh one."""
    path = table.file(part)
    file = release.folder / path
    content = file.read_bytes() if file.exists() else b""
    if parquet.checksum(content) != release.manifest.checksums[path]:
        raise CheckFailure(f"{file} is missing or has changed. Restore it, {otherwise}.")
    return pl.DataFrame(pq.read_table(pa.BufferReader(content), **options))


def identity(release: StoredRelease) -> Continued:
    checksums = json.dumps(release.manifest.checksums, sort_keys=True).encode()
    return Continued(version=release.manifest.version, checksum=parquet.checksum(checksums))


def require_continuable(settings: Settings, last: StoredRelease | None, key_fingerprint: str | None) -> None:
    if settings.privacy.is_synthetic:
        raise InputError(
            "--continue does not go with the anonymous preset, whose people are drawn anew from each log. Leave it "
            "out, and set topics.from to the last version to keep the topics."
        )
    if last is None:
        return
    cannot = f"Version {last.manifest.version} in {last.folder.parent} cannot be continued"
    if last.manifest.blind:
        raise InputError(f"{cannot}: it is a blind copy. Name the folder of the full release with --out.")
    if key_fingerprint != last.manifest.fingerprints.key:
        raise InputError(
            f"{cannot} with another key, as none of its users would be found. Give its key, or {START_ANEW}."
        )
    defaults, now = publishable(Settings()), publishable(settings)
    for name in FIXED_SETTINGS:
        before = _setting(last.manifest.settings, name, _setting(defaults, name))
        if before != _setting(now, name):
            raise InputError(f"{cannot} with another {name}. Set {name}={before}, or {START_ANEW}.")


def _setting(values: dict[str, Any], dotted: str, default: Any = None) -> Any:
    section, _, name = dotted.rpartition(".")
    return (values.get(section, {}) if section else values).get(name, default)
