"""The kind of change between two releases, which decides the next version number."""

from enum import Enum, auto

from personaworlds.pipeline.release.versions import StoredRelease, Version


class Change(Enum):
    NONE = auto()
    DESCRIPTION = auto()
    """The same data, with another credit or licence, or more tombstones."""
    ADDITION = auto()
    VALUES = auto()

    def after(self, version: Version) -> Version:
        if self is Change.VALUES:
            return Version(version.major + 1, 0, 0)
        if self is Change.ADDITION:
            return Version(version.major, version.minor + 1, 0)
        return Version(version.major, version.minor, version.patch + 1)


def change_between(old: StoredRelease, new: StoredRelease) -> Change:
    before, after = old.manifest, new.manifest
    if before.checksums != after.checksums:
        if before.shards != after.shards or not all(_values_unchanged(name, old, new) for name in before.tables):
            return Change.VALUES
        if before.tables != after.tables:
            return Change.ADDITION
    same_description = (before.source, before.counts.tombstones) == (after.source, after.counts.tombstones)
    return Change.NONE if same_description else Change.DESCRIPTION


def _values_unchanged(table: str, old: StoredRelease, new: StoredRelease) -> bool:
    """Whether the old columns have the old values. Another Parquet library writes other bytes for the same rows."""
    before, after = old.manifest.tables[table], new.manifest.tables.get(table)
    if after is None or before.rows != after.rows or not before.columns.items() <= after.columns.items():
        return False
    for part in range(before.parts):
        path = f"{before.folder}/{table}/part-{part:05d}.parquet"
        if old.manifest.checksums[path] != new.manifest.checksums.get(path):
            rows = [draft.files.dataset(table, [part]).to_table(list(before.columns)) for draft in (old, new)]
            if not rows[0].equals(rows[1]):
                return False
    return True
