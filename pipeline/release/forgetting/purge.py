"""Removing every copy that the program made: the versions that hold forgotten users, and the work folder's."""

from collections.abc import Iterable
from datetime import UTC, datetime

from personaworlds.pipeline.release.publishing.publish import PARTIAL
from personaworlds.pipeline.release.publishing.staging import discard_staged
from personaworlds.pipeline.release.versions import Version
from personaworlds.pipeline.workdir.folders import BAD_ROWS_FILE, RUNNER_LOG_FILE, Folders
from personaworlds.reader.release import MANIFEST, VERSION, WITHDRAWN

NOTICE = """\
# Version {version} was withdrawn

It was withdrawn on {day} because it held the data of people who asked to be removed. Its number will not be used
again.

Please delete your copies of it, and whatever you derived from them. The file `LATEST` in the folder above names
the version to use instead.
"""


def purge(versions: Iterable[Version], folders: Folders) -> None:
    """The notice comes first, so readers never meet half a version and a second run finishes the deleting."""
    for version in versions:
        notice = NOTICE.format(version=version, day=datetime.now(UTC).date())
        (folders.out / f"{version}/{WITHDRAWN}").write_bytes(notice.encode())
    _sweep_versions(folders)
    discard_staged(folders)
    for private in (folders.runs, folders.cache, folders.work / BAD_ROWS_FILE, folders.work / RUNNER_LOG_FILE):
        private.delete()


def _sweep_versions(folders: Folders) -> None:
    (folders.out / PARTIAL).delete()
    for folder in folders.out.children():
        if not VERSION.fullmatch(folder.name):
            continue
        if (folder / WITHDRAWN).exists():
            for child in folder.children():
                if child.name != WITHDRAWN:
                    child.delete()
        elif not folder.is_local and not (folder / MANIFEST).exists():  # An interrupted upload.
            folder.delete()
