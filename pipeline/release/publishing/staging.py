"""Holds a release in the work folder for review, and publishes it from there."""

import json

from personaworlds.pipeline.release.layout import DOCUMENTS, RELEASE
from personaworlds.pipeline.release.publishing.publish import PublishResult, choose_version, publish, write_release
from personaworlds.pipeline.release.review_sheet import review_sheet
from personaworlds.pipeline.release.validation.results import require_passed, validate
from personaworlds.pipeline.release.versions import StoredRelease, Version, used_versions
from personaworlds.pipeline.workdir.folders import BASELINE_FILE, REVIEW_FILE, Folders
from personaworlds.pipeline.workdir.layout import WORK
from personaworlds.reader.release import MANIFEST
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables import TABLES


def require_room_to_stage(folders: Folders) -> None:
    if folders.staged.is_link:
        raise InputError(f"{folders.staged} is a link, where a folder is needed. Move it, or name another --work.")
    first_parts = (table.file(0) for table in TABLES.values())
    RELEASE.at(folders.staged).require_room([*first_parts, *DOCUMENTS, MANIFEST], "--work")
    WORK.at(folders.work).require_room([BASELINE_FILE, REVIEW_FILE], "--work")


def stage_for_review(draft: StoredRelease, folders: Folders, named: Version | None) -> PublishResult:
    require_room_to_stage(folders)
    version = choose_version(draft, folders.out, named)
    discard_staged(folders)
    if version in used_versions(folders.out):
        return publish(draft, folders.out, version)  # There is nothing new to review, but a part may need mending.
    WORK.at(folders.work).write(BASELINE_FILE, _baseline(folders), "--work")
    write_release(draft, folders.staged, version)
    staged = StoredRelease.read(folders.staged)
    WORK.at(folders.work).write(REVIEW_FILE, review_sheet(staged), "--work")
    return PublishResult(staged, is_new=True)


def publish_staged(folders: Folders) -> PublishResult:
    if not (RELEASE.at(folders.staged).owns(MANIFEST) and WORK.at(folders.work).owns(BASELINE_FILE)):
        raise InputError(f"Nothing is staged in {folders.work}. Run `build --stage` first, or name its --work folder.")
    draft = StoredRelease.read(folders.staged)
    version = Version.parse(draft.manifest.version)
    if (folders.work / BASELINE_FILE).read_bytes() != _baseline(folders, ignoring=version):
        raise InputError(f"{folders.out} is not as it was when this release was staged. Run `build --stage` again.")
    require_passed(validate(draft.folder, draft.manifest), "Nothing was published.", warnings=False)
    outcome = publish(draft, folders.out, version)
    discard_staged(folders)
    return outcome


def discard_staged(folders: Folders) -> bool:
    """Returns whether a release was staged. A link in its place may lead to a published one, and is not followed."""
    WORK.at(folders.work).delete(lambda path: path in (BASELINE_FILE, REVIEW_FILE))
    return not folders.staged.is_link and bool(RELEASE.at(folders.staged).delete_with_folder())


def _baseline(folders: Folders, ignoring: Version | None = None) -> bytes:
    """The versions that the build's key, embedder and tombstones were checked against."""
    return json.dumps([str(version) for version in used_versions(folders.out) if version != ignoring]).encode()
