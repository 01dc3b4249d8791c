"""Deletes the program's copies of forgotten users' data: the versions that hold it, and files in the work folder."""

from collections.abc import Iterable
from datetime import UTC, datetime

from personaworlds.console import counted, warn
from personaworlds.models.reply_cache import REPLIES
from personaworlds.pipeline.release.layout import RELEASE
from personaworlds.pipeline.release.publishing.publish import delete_leftovers
from personaworlds.pipeline.release.publishing.staging import discard_staged
from personaworlds.pipeline.release.versions import Version
from personaworlds.pipeline.workdir.folders import LAST_RUN_FILE, RUNNER_LOG_FILE, TOMBSTONES_FILE, Folders
from personaworlds.pipeline.workdir.layout import RUNS, WORK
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
    RUNS.at(folders.runs).delete_with_folder()
    if REPLIES.at(folders.replies).delete_with_folder():
        folders.replies.parent.delete_if_empty()
    WORK.at(folders.work).delete(lambda path: path not in (TOMBSTONES_FILE, LAST_RUN_FILE))
    if (folders.work / RUNNER_LOG_FILE).exists():
        warn(f"{folders.work / RUNNER_LOG_FILE} was left, as it may be yours. If a build wrote it, delete it.")


def _sweep_versions(folders: Folders) -> None:
    delete_leftovers(folders.out)
    for folder in folders.out.children():
        if not VERSION.fullmatch(folder.name):
            continue
        if (folder / WITHDRAWN).exists():
            if RELEASE.at(folder).delete() and (left := [file for file in folder.files() if file.name != WITHDRAWN]):
                warn(f"{folder} still has {counted(len(left), 'file')} that may be yours, such as {left[0]}.")
        elif not folder.is_local and not (folder / MANIFEST).exists():  # An interrupted upload.
            RELEASE.at(folder).delete_with_folder()
