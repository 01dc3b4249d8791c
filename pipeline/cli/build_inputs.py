"""Keeps the program's own output out of a build's input, where a folder, a glob or the shell's `*` takes it in."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from personaworlds.console import counted, say
from personaworlds.harness.run_folder import RUN_FILES
from personaworlds.models.reply_cache import REPLIES
from personaworlds.pipeline.inputs.files import find_files
from personaworlds.pipeline.inputs.simulated import TRUTH
from personaworlds.pipeline.release.export import EXPORT
from personaworlds.pipeline.release.layout import OUT, RELEASE
from personaworlds.pipeline.release.report.site import SITE
from personaworlds.pipeline.workdir.folders import Folders, is_inside
from personaworlds.pipeline.workdir.layout import RUNS, WORK
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout
from personaworlds.studies.outputs import STUDY

OUTPUTS = (RELEASE, OUT, WORK, RUNS, REPLIES, RUN_FILES, STUDY, EXPORT, SITE, TRUTH)


class Inputs(NamedTuple):
    names: list[str]
    exclude: list[Location]
    """The files and folders to pass over when the names, and the catalogue's, are expanded."""


def without_own_output(names: Sequence[str], items: str | None, folders: Folders) -> Inputs:
    log, catalogue = _sift(names, folders), _sift([items] if items else [], folders)
    return Inputs(log.names, log.exclude + catalogue.exclude)


def _sift(names: Sequence[str], folders: Folders) -> Inputs:
    """Another build's output is read if nothing else is named, since it must then be what was meant."""
    expanded = {name: _data_files(name) for name in names}
    files = {file for found in expanded.values() for file in found}
    own = _own_files(files)
    if not own:
        return Inputs(list(names), [])
    if len(own) == len(files):
        for file in sorted(own):
            if is_inside(file, folders.out) or is_inside(file, folders.work):
                raise InputError(f"The input holds only this build's own output, such as {file}. Name the log itself.")
        return Inputs(list(names), [])
    say(f"Passed over {counted(len(own), 'file')} that personaworlds wrote, such as {min(own)}.")
    mixed = {folder for file in files - own.keys() for folder in _folders_above(file)}
    exclude = {file if folder in mixed else folder for file, folder in own.items()}
    return Inputs([name for name, found in expanded.items() if not found or found - own.keys()], sorted(exclude))


def _data_files(name: str) -> set[Location]:
    with suppress(InputError):  # `plan_inputs` reports it.
        return {file.location for file in find_files([name])[0]}
    return set()


def _own_files(files: set[Location]) -> dict[Location, Location]:
    """Those of the files that we wrote, each with the folder of the output that it belongs to."""
    own_files, own = cache(Layout.at), {}
    for file in files:
        for layout in OUTPUTS:
            folder = layout.folder_of(file)
            if folder and own_files(layout, folder).owns(file.path.removeprefix(folder.path).lstrip("/")):
                own[file] = folder
                break
    return own


def _folders_above(file: Location) -> list[Location]:
    return [] if file.path == "/" else [file.parent, *_folders_above(file.parent)]
