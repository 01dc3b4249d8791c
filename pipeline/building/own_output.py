"""Keeps the program's own output out of its input, where a folder, a glob or the shell's `*` would take it in."""

from collections.abc import Sequence
from functools import cache

from personaworlds.console import counted, say
from personaworlds.harness.run_folder import RUN_FILES
from personaworlds.harness.training.episode_file import EPISODES
from personaworlds.models.reply_cache import REPLIES
from personaworlds.pipeline.inputs import Input, InputPlan, plan_inputs
from personaworlds.pipeline.inputs.simulated import TRUTH
from personaworlds.pipeline.release.export import EXPORT
from personaworlds.pipeline.release.layout import OUT, RELEASE
from personaworlds.pipeline.release.report.data_docs import DATA_DOCS
from personaworlds.pipeline.release.report.site import SITE
from personaworlds.pipeline.release.topic_list import DRAFTS
from personaworlds.pipeline.workdir.folders import is_inside
from personaworlds.pipeline.workdir.layout import RUNS, WORK
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout
from personaworlds.studies.outputs import PLOTS, STUDY

OUTPUTS = (
    *(RELEASE, OUT, WORK, RUNS, REPLIES, RUN_FILES, STUDY, PLOTS),
    *(EXPORT, EPISODES, SITE, DATA_DOCS, TRUTH, DRAFTS),
)


def plan_without_own_output(
    inputs: Sequence[Input], items: Input | None, settings: Settings, written_to: Sequence[Location] = ()
) -> InputPlan:
    """`written_to` are the command's own folders, in which not even a table that is named is read."""
    own = OwnOutput(inputs, items, written_to)
    plan = plan_inputs(inputs, items, settings, own)
    if own.found:
        say(f"Passed over {counted(len(own.found), 'file')} that personaworlds wrote, such as {min(own.found)}.")
    return plan


class OwnOutput:
    """Contains the files that any command wrote, but for a table of another release that is the whole of an input."""

    def __init__(self, inputs: Sequence[Input], items: Input | None, written_to: Sequence[Location]) -> None:
        self._inputs, self._written_to = [inputs, [items]] if items else [inputs], written_to
        self._own_files = cache(Layout.at)
        self.found: set[Location] = set()

    def __contains__(self, file: object) -> bool:
        if isinstance(file, Location) and any(self._is_unwanted(file, layout) for layout in OUTPUTS):
            self.found.add(file)
        return file in self.found

    def _is_unwanted(self, file: Location, layout: Layout) -> bool:
        folder = layout.folder_of(file)
        if folder is None or not self._own_files(layout, folder).owns(file.path.removeprefix(folder.path).lstrip("/")):
            return False
        return not (layout is RELEASE and file.parent != folder and self._is_named(file.parent))

    def _is_named(self, table: Location) -> bool:
        if any(is_inside(table, folder) for folder in self._written_to):
            return False
        return any(
            all(isinstance(name, str) and is_inside(Location.of(name), table) for name in names)
            for names in self._inputs
        )
