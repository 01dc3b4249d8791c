"""Makes a command that reads a release name the damaged parts of it."""

from argparse import Namespace
from collections.abc import Callable
from functools import wraps

from personaworlds.console import warn
from personaworlds.reader.files import ReleaseError, ReleaseFiles
from personaworlds.reader.release import files_of, open_release
from personaworlds.schemas.errors import Failure

# Damage that still decodes shows only in the checksums. A command reads this much for them, in about a second.
MOST_BYTES_CHECKED = 256 * 2**20

Command = Callable[[Namespace], None]


def names_damage(*flags: str) -> Callable[[Command], Command]:
    """For a command's `run`, whose arguments name releases under these flags."""

    def decorate(run: Command) -> Command:
        @wraps(run)
        def checked(arguments: Namespace) -> None:
            releases = [files_of(open_release(getattr(arguments, flag))) for flag in flags]
            for files in releases:
                _warn_of_changes(files)
            try:
                run(arguments)
            except (Failure, ReleaseError, BrokenPipeError):
                raise
            except Exception:
                for files in releases:
                    files.require_sound()
                raise

        return checked

    return decorate


def _warn_of_changes(files: ReleaseFiles) -> None:
    """A missing part is left until it is read, as a download may hold only some tables."""
    if not files.folder.is_local:
        return
    sizes = {path: (files.folder / path).info().size for path in files.checksums}
    present = {path: size for path, size in sizes.items() if size is not None}
    if sum(present.values()) <= MOST_BYTES_CHECKED and (changed := files.damaged(present)):
        warn(files.describe_damage(changed))
