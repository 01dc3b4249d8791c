"""Numbering a checked release and putting it in place. Readers see the old version or the new, never a part."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import NamedTuple

from personaworlds.console import warn
from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.documents.source import Source
from personaworlds.pipeline.release.versions import StoredRelease, Version, newest, used_versions
from personaworlds.reader.release import LATEST, MANIFEST, WITHDRAWN
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

FIRST_VERSION = Version(1, 0, 0)
UPLOADS_AT_ONCE = 8
PARTIAL = ".partial"


class Change(Enum):
    """The kind of change between two releases, which decides the next version number."""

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


class PublishResult(NamedTuple):
    release: StoredRelease
    is_new: bool


def publish(draft: StoredRelease, out: Location, named: Version | None = None) -> PublishResult:
    """Puts the draft in `out` as a version, unless it is there, and updates LATEST. The caller holds the lock."""
    for leftover in out.children():
        if leftover.name.startswith(".") and leftover.name.endswith(PARTIAL):  # Of a run that was killed.
            leftover.delete()
    version = choose_version(draft, out, named)
    is_new = version not in used_versions(out)
    if is_new:
        place(draft, out / str(version), version)
    # This also repairs LATEST if an earlier run was killed just after it placed its version.
    latest = f"{used_versions(out)[-1]}\n".encode()
    if not (out / LATEST).exists() or (out / LATEST).read_bytes() != latest:
        (out / LATEST).write_bytes(latest)
    return PublishResult(StoredRelease.read(out / str(version)), is_new)


def choose_version(draft: StoredRelease, out: Location, named: Version | None) -> Version:
    """The draft's version number. It is one that is already used only if this very data is published under it."""
    used = used_versions(out)
    if named is not None:
        require_usable(named, out)
        if named in used and change_between(StoredRelease.read(out / str(named)), draft) is not Change.NONE:
            raise InputError(
                f"Version {named} is already published in {out} with different data or credit, and a published "
                "version never changes. Leave out --version, or name a higher one."
            )
        return named
    if not used:
        return FIRST_VERSION
    last = newest(out)
    change = change_between(last, draft) if last and last.manifest.version == str(used[-1]) else Change.VALUES
    return used[-1] if change is Change.NONE else change.after(used[-1])


def require_usable(named: Version, out: Location) -> None:
    used = used_versions(out)
    if (out / f"{named}/{WITHDRAWN}").exists():
        raise InputError(f"Version {named} was withdrawn, and its number is never used again. Name a higher one.")
    if used and named not in used and named < used[-1]:
        raise InputError(f"--version {named} is lower than {used[-1]}, the newest in {out}. Name a higher one.")


def place(draft: StoredRelease, target: Location, version: Version) -> None:
    """Writes the release at `target`: locally by one rename, and in an object store with the manifest last."""
    manifest = draft.manifest.model_copy(update={"version": str(version)})
    if target.is_local and target.children():
        raise InputError(f"{target} is in the way: it has files but no {MANIFEST}. Move it, then run again.")
    if missing := Source.of(manifest).missing_terms:
        warn(missing)
    partial = target.parent / PARTIAL if target.is_local else target
    partial.delete()
    try:
        with ThreadPoolExecutor(UPLOADS_AT_ONCE) as pool:
            list(pool.map(lambda path: link_or_copy(draft.folder / path, partial / path), manifest.checksums))
        for name, content in documents(manifest).items():
            (partial / name).write_bytes(content.encode())
        (partial / MANIFEST).write_bytes(manifest.to_bytes())
        if target.is_local:
            os.rename(partial.path, target.path)
    finally:
        if target.is_local:
            partial.delete()


def link_or_copy(source: Location, target: Location) -> None:
    if source.is_local and target.is_local:
        os.makedirs(target.parent.path, exist_ok=True)
        try:
            os.link(source.path, target.path)
        except OSError:  # Another disk, or one without links.
            shutil.copyfile(source.path, target.path)
    elif source.fs.equals(target.fs):
        source.fs.copy_file(source.path, target.path)
    else:
        target.write_bytes(source.read_bytes())
