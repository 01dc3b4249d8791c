"""The versions in an output folder."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from personaworlds.reader.files import ReleaseFiles
from personaworlds.reader.release import LATEST, MANIFEST, VERSION, WITHDRAWN, Release, files_of, open_release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.manifest import Manifest
from personaworlds.storage.location import Location


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    @classmethod
    def parse(cls, text: str) -> "Version":
        if not (match := VERSION.fullmatch(text)):
            raise InputError(f"--version {text}: a version is three numbers, such as 1.0.0.")
        return cls(*map(int, match.groups()))

    @classmethod
    def parse_optional(cls, text: str | None) -> "Version | None":
        return None if text is None else cls.parse(str(text))

    def __str__(self) -> str:
        return ".".join(map(str, self))


@dataclass(frozen=True)
class StoredRelease:
    """A release's files and manifest, published or not."""

    folder: Location
    manifest: Manifest

    @classmethod
    def read(cls, where: str | Location) -> "StoredRelease":
        files = files_of(open_release(where))
        try:
            return cls(files.folder, Manifest.model_validate(files.manifest))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"{files.folder / MANIFEST} is damaged at {place}. Fetch the release again.") from None

    @property
    def files(self) -> ReleaseFiles:
        return files_of(self.open())

    def open(self) -> Release:
        return Release(self.folder, self.manifest.model_dump())


def used_versions(out: Location) -> list[Version]:
    """The published and withdrawn versions, oldest first. An interrupted upload has no manifest and does not count."""
    return sorted(
        Version.parse(folder.name)
        for folder in out.children()
        if VERSION.fullmatch(folder.name) and ((folder / MANIFEST).is_file() or (folder / WITHDRAWN).is_file())
    )


def published_versions(out: Location) -> list[Version]:
    return [version for version in used_versions(out) if not (out / f"{version}/{WITHDRAWN}").is_file()]


def newest(out: Location) -> StoredRelease | None:
    versions = published_versions(out)
    return StoredRelease.read(out / str(versions[-1])) if versions else None


def require_outside_releases(target: Location, flag: str = "--out") -> None:
    """Fails if `target` is in a version or a folder of versions, where `forget --purge` could not vouch for it."""
    folder = target.resolved
    while folder.path != "/":
        try:
            is_version = (folder / MANIFEST).is_file() and (folder / "views.sql").is_file()
            holds_releases = is_version or ((folder / LATEST).is_file() and used_versions(folder))
        except PermissionError:  # A policy may allow only one prefix of a bucket.
            holds_releases = False
        if holds_releases:
            raise InputError(f"{flag} {target} is inside {folder}, which holds only releases. Name a path outside it.")
        folder = folder.parent
