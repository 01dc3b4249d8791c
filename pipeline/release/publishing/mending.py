"""Puts back the files that a published version has lost, from a new build of the same data."""

from personaworlds.console import counted, say
from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.documents.expectation_suite import RESULTS, SUITE
from personaworlds.pipeline.release.layout import RELEASE
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.errors import Failure


def is_whole(release: StoredRelease) -> bool:
    return not (_lost_documents(release) or release.files.damaged())


def mend(release: StoredRelease, draft: StoredRelease) -> None:
    """Only bytes with the manifest's own checksum are written, so the version is still the one that was published."""
    parts, lost = release.files.damaged(), _lost_documents(release)
    if not parts and not lost:
        return
    RELEASE.at(release.folder).require_room([*parts, *lost])
    if unusable := StoredRelease(draft.folder, release.manifest).files.damaged(parts):
        raise Failure(
            f"{release.folder / unusable[0]} is missing or damaged, and this run has no sound copy of it. "
            "Run `build --fresh`, or restore the file from a backup."
        )
    for path in parts:
        (release.folder / path).write_bytes((draft.folder / path).read_bytes())
    for name, content in lost.items():
        (release.folder / name).write_bytes(content.encode())
    first, *others = *parts, *lost
    more = f" and {counted(len(others), 'other file')}" if others else ""
    say(f"Mended version {release.manifest.version}: restored {first}{more}.")


def _lost_documents(release: StoredRelease) -> dict[str, str]:
    """Those that are missing or empty. One that differs may be the owner's edit, or an earlier program's wording."""
    written = documents(release.manifest)
    if not any(check.gx_results for check in release.manifest.checks):  # An earlier program kept no suite.
        written = {name: content for name, content in written.items() if name not in (SUITE, RESULTS)}
    return {name: content for name, content in written.items() if not (release.folder / name).info().size}
