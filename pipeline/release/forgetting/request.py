"""Who is to be forgotten, and which versions hold them. No raw id is ever printed."""

import os
from dataclasses import dataclass, field

import polars as pl

from personaworlds.pipeline.config import read_user_file
from personaworlds.pipeline.release.versions import StoredRelease, Version, published_versions
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.pipeline.workdir.keys import KEY_VARIABLE, made_key_file, read_key_file
from personaworlds.reader.files import ReleaseError
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements.field_parsing.values import as_text
from personaworlds.transforms.privacy.keys import PUBLIC_KEY, key_fingerprint, pseudonyms


@dataclass(frozen=True)
class VersionSearch:
    """Which published versions hold the users of a request."""

    found: pl.Series
    """For each raw id, whether any version has that user."""
    holding: list[Version]
    unsearched: dict[Version, str]
    """The versions that could not be searched, each with the reason."""


@dataclass(frozen=True)
class ForgetRequest:
    raw_ids: pl.Series = field(repr=False)
    keys: dict[str, bytes] = field(repr=False)
    """Pseudonym keys by fingerprint, as versions may have been built with different keys."""

    def pseudonyms_in(self, release: StoredRelease) -> pl.Series:
        """The pseudonym of each raw id that is a user of this release, and null for the others."""
        key = self.keys.get(release.manifest.fingerprints.key)
        if key is None:
            raise InputError(
                f"Version {release.manifest.version} was built with a key that was not given, so its users cannot "
                f"be recognized. Give that key in {KEY_VARIABLE} or with --set privacy.key_uri=FILE."
            )
        ids = pseudonyms(self.raw_ids, "user", key)
        return ids.set(~ids.is_in(release.files.user_ids().implode()), None)

    def search(self, out: Location) -> VersionSearch:
        found, holding, unsearched = pl.repeat(False, len(self.raw_ids), eager=True), [], {}
        for version in published_versions(out):
            try:
                present = self.pseudonyms_in(StoredRelease.read(out / str(version))).is_not_null()
            except (InputError, ReleaseError) as error:
                unsearched[version] = str(error)
                continue
            found |= present
            if present.any():
                holding.append(version)
        return VersionSearch(found, holding, unsearched)


def read_raw_ids(given: list[str] | None, users_file: str | None) -> pl.Series:
    """The distinct ids from `--user` or `--users-file`, trimmed as the log's ids are."""
    lines = given if given is not None else read_user_file(str(users_file), "the list of users").split("\n")
    try:
        ids = as_text(pl.Series(lines, dtype=pl.String)).drop_nulls().unique(maintain_order=True)
    except UnicodeEncodeError:
        raise InputError("--user is not valid UTF-8. Give the id in a UTF-8 file, with --users-file.") from None
    if ids.is_empty():
        raise InputError(f"{users_file or '--user'} names nobody. Give the log's own ids, one a line in a file.")
    return ids


def available_keys(key_uri: str | None, folders: Folders) -> dict[str, bytes]:
    """The keys from all the places where a build looks for one, by fingerprint."""
    keys = [PUBLIC_KEY, os.fsencode(os.environ.get(KEY_VARIABLE, ""))]
    if key_uri:
        keys.append(read_key_file(Location.of(key_uri)))
    if made_key_file(folders.work).exists():
        keys.append(read_key_file(made_key_file(folders.work)))
    return {key_fingerprint(key): key for key in keys}
