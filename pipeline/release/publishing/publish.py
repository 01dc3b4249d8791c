"""Numbering a checked release and putting it in place. Readers see the old version or the new, never a part."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from pyarrow.fs import FileType

from personaworlds.console import warn
from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.documents.source import Source
from personaworlds.pipeline.release.layout import OUT, RELEASE
from personaworlds.pipeline.release.publishing.mending import mend
from personaworlds.pipeline.release.versions import StoredRelease, Version, newest, used_versions
from personaworlds.reader.release import LATEST, MANIFEST, WITHDRAWN
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import PARTIAL_NAME, Location, partial_name

FIRST_VERSION = Version(1, 0, 0)
UPLOADS_AT_ONCE = 8
# Version 0.1 always used the second name.
PARTIAL_FOLDER = re.compile(rf"{PARTIAL_NAME}|\.partial")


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
            if old.files.damaged([path]):
                return False
            rows = [draft.files.read(table, [part], list(before.columns)) for draft in (old, new)]
            if not rows[0].equals(rows[1]):
                return False
    return True


class PublishResult(NamedTuple):
    release: StoredRelease
    is_new: bool


def publish(draft: StoredRelease, out: Location, named: Version | None = None) -> PublishResult:
    """Puts the draft in `out` as a version, or mends that version from it, and updates LATEST. Hold the lock."""
    OUT.at(out).require_room([LATEST])
    delete_leftovers(out)
    version = choose_version(draft, out, named)
    target, is_new = out / str(version), version not in used_versions(out)
    if is_new:
        _place(draft, target, version)
    else:
        mend(StoredRelease.read(target), draft)
    update_latest(out)
    return PublishResult(StoredRelease.read(target), is_new)


def update_latest(out: Location) -> None:
    """This also repairs LATEST if an earlier run was killed just after it placed its version."""
    latest = f"{used_versions(out)[-1]}\n".encode()
    if not (out / LATEST).exists() or (out / LATEST).read_bytes() != latest:
        OUT.at(out).write(LATEST, latest)


def delete_leftovers(out: Location) -> None:
    """Deletes what a run that was killed had half written."""
    OUT.at(out).delete(lambda path: path != LATEST)
    for name, kind in out.entries():
        if kind == FileType.Directory and PARTIAL_FOLDER.fullmatch(name):
            RELEASE.at(out / name).delete_with_folder()
            if re.fullmatch(PARTIAL_NAME, name):
                (out / name).delete_if_empty()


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


def _place(draft: StoredRelease, target: Location, version: Version) -> None:
    """Locally a version appears by one rename. An object store has none, and shows it once its manifest is there."""
    _require_vacant(draft, target)
    if not target.is_local or target.entries():
        RELEASE.at(target).delete()
        write_release(draft, target, version)
        return
    partial = target.parent / partial_name()
    try:
        write_release(draft, partial, version)
        os.rename(partial.path, target.path)
    finally:
        RELEASE.at(partial).delete_with_folder()


def _require_vacant(draft: StoredRelease, target: Location) -> None:
    """The folder may hold only an interrupted upload, or this very data without its manifest."""
    own = RELEASE.at(target).paths()
    parts = [path for path in own if path.endswith(".parquet")]
    is_other_data = target.is_local and (
        not draft.manifest.checksums.keys() >= set(parts) or StoredRelease(target, draft.manifest).files.damaged(parts)
    )
    if target.is_link or target.info().is_file or is_other_data or len(target.files()) > len(own):
        raise InputError(
            f"{target} is in the way: it has no {MANIFEST}, and holds what this run did not make. Move it, then run "
            "again."
        )


def write_release(draft: StoredRelease, folder: Location, version: Version) -> None:
    """Writes the draft's files and documents, with the manifest last."""
    manifest = draft.manifest.model_copy(update={"version": str(version)})
    texts = documents(manifest)
    RELEASE.at(folder).require_room([*manifest.checksums, *texts, MANIFEST], "folder")
    if missing := Source.of(manifest).missing_terms:
        warn(missing)
    with ThreadPoolExecutor(UPLOADS_AT_ONCE) as pool:
        list(pool.map(lambda path: link_or_copy(draft.folder / path, folder / path), manifest.checksums))
    for name, content in texts.items():
        (folder / name).write_bytes(content.encode())
    (folder / MANIFEST).write_bytes(manifest.to_bytes())


def link_or_copy(source: Location, target: Location) -> None:
    if source.is_local and target.is_local:
        os.makedirs(target.parent.path, exist_ok=True)
        with suppress(OSError):  # Another disk, or one without links.
            os.link(source.resolved.path, target.path)
            return
    elif source.fs.equals(target.fs):
        source.fs.copy_file(source.path, target.path)
        return
    target.write_bytes(source.read_bytes())
