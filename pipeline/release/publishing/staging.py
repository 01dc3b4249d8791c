"""Holds a release in the work folder for review, and publishes it from there."""

import json

from personaworlds.pipeline.release.publishing.publish import PublishResult, choose_version, place, publish
from personaworlds.pipeline.release.validation.results import require_passed, validate
from personaworlds.pipeline.release.versions import StoredRelease, Version, used_versions
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.reader.release import MANIFEST
from personaworlds.schemas.errors import InputError

BASELINE_FILE = "staged.json"


def stage_for_review(draft: StoredRelease, folders: Folders, named: Version | None) -> PublishResult:
    version = choose_version(draft, folders.out, named)
    discard_staged(folders)
    if version in used_versions(folders.out):
        return PublishResult(StoredRelease.read(folders.out / str(version)), is_new=False)
    (folders.work / BASELINE_FILE).write_bytes(_baseline(folders))
    place(draft, folders.staged, version)
    return PublishResult(StoredRelease.read(folders.staged), is_new=True)


def publish_staged(folders: Folders) -> PublishResult:
    if not (folders.staged / MANIFEST).exists():
        raise InputError(f"Nothing is staged in {folders.work}. Run `build --stage` first, or name its --work folder.")
    draft = StoredRelease.read(folders.staged)
    version = Version.parse(draft.manifest.version)
    if (folders.work / BASELINE_FILE).read_bytes() != _baseline(folders, ignoring=version):
        raise InputError(f"{folders.out} is not as it was when this release was staged. Run `build --stage` again.")
    require_passed(validate(draft.folder, draft.manifest), "Nothing was published.", warnings=False)
    outcome = publish(draft, folders.out, version)
    discard_staged(folders)
    return outcome


def discard_staged(folders: Folders) -> None:
    folders.staged.delete()
    (folders.work / BASELINE_FILE).delete()


def _baseline(folders: Folders, ignoring: Version | None = None) -> bytes:
    """The versions that the build's key, embedder and tombstones were checked against."""
    return json.dumps([str(version) for version in used_versions(folders.out) if version != ignoring]).encode()
