"""A release held in the work folder until someone has looked at it."""

import json

from personaworlds.pipeline.release.publishing.commit import Outcome, choose_version, place, publish
from personaworlds.pipeline.release.validation.results import require_passed, validate
from personaworlds.pipeline.release.versions import Draft, Version, used_versions
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.reader.release import MANIFEST
from personaworlds.schemas.errors import InputError

INTENT = "staged.json"


def stage(draft: Draft, folders: Folders, named: Version | None) -> Outcome:
    version = choose_version(draft, folders.out, named)
    discard_staged(folders)
    if version in used_versions(folders.out):
        return Outcome(Draft.read(folders.out / str(version)), is_new=False)
    (folders.work / INTENT).write_bytes(_intent(folders))
    place(draft, folders.staged, version)
    return Outcome(Draft.read(folders.staged), is_new=True)


def publish_staged(folders: Folders) -> Outcome:
    if not (folders.staged / MANIFEST).exists():
        raise InputError(f"Nothing is staged in {folders.work}. Run `build --stage` first, or name its --work folder.")
    draft = Draft.read(folders.staged)
    version = Version.parse(draft.manifest.version)
    if (folders.work / INTENT).read_bytes() != _intent(folders, ignoring=version):
        raise InputError(f"{folders.out} is not as it was when this release was staged. Run `build --stage` again.")
    require_passed(validate(draft.folder, draft.manifest), "Nothing was published.")
    outcome = publish(draft, folders.out, version)
    discard_staged(folders)
    return outcome


def discard_staged(folders: Folders) -> None:
    folders.staged.delete()
    (folders.work / INTENT).delete()


def _intent(folders: Folders, ignoring: Version | None = None) -> bytes:
    """The versions that the build's key, embedder and tombstones were checked against."""
    return json.dumps([str(version) for version in used_versions(folders.out) if version != ignoring]).encode()
