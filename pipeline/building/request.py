"""Where a build writes, and what it may do there."""

from dataclasses import dataclass

from personaworlds.pipeline.release.layout import OUT
from personaworlds.pipeline.release.publishing.publish import require_usable
from personaworlds.pipeline.release.publishing.staging import require_room_to_stage
from personaworlds.pipeline.release.versions import Version
from personaworlds.pipeline.workdir.folders import BAD_ROWS_FILE, LAST_RUN_FILE, Folders
from personaworlds.pipeline.workdir.layout import WORK
from personaworlds.reader.release import LATEST
from personaworlds.schemas.settings import Settings
from personaworlds.storage.ownership import require_writable


@dataclass(frozen=True)
class Request:
    """The flags of `personaworlds build` that do not concern the input or the runner."""

    folders: Folders
    version: Version | None = None
    stage: bool = False
    allow_new_key: bool = False
    allow_new_embedder: bool = False
    continue_: bool = False
    allow_shrink: bool = False

    def require_room(self) -> None:
        """Fails if the version cannot be used, or a file of the user's has a name that the build needs."""
        if self.version:
            require_usable(self.version, self.folders.out)
        OUT.at(self.folders.out).require_room([LATEST])
        WORK.at(self.folders.work).require_room([BAD_ROWS_FILE, LAST_RUN_FILE], "--work")
        if self.stage:
            require_room_to_stage(self.folders)

    def require_writable(self, settings: Settings) -> None:
        self.folders.require_writable(out=not self.stage)
        if settings.writer.model and self.folders.replies.is_local:
            require_writable(self.folders.replies, "--work")
