"""Deletes the program's copies of forgotten users' data: the versions that hold it, and files in the work folder."""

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
    """Withdraws versions and clears work files. Notices go first, so none is read half deleted and a rerun finishes."""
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
