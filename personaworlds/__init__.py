"""Build a personaworlds release with `build` or `BuildWorlds`, and read one with `open_release`.

The public names are these and those of `personaworlds.harness`. All other modules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "BuildWorlds",
    "CheckFailure",
    "Failure",
    "InputError",
    "Release",
    "ReleaseError",
    "World",
    "build",
    "open_release",
]

if TYPE_CHECKING:
    from personaworlds.pipeline.building.function import build
    from personaworlds.pipeline.building.transform import BuildWorlds
    from personaworlds.reader.release import Release, ReleaseError, World, open_release
    from personaworlds.schemas.errors import CheckFailure, Failure, InputError
else:
    _HOMES = {
        "build": "pipeline.building.function",
        "BuildWorlds": "pipeline.building.transform",
        **dict.fromkeys(("Failure", "InputError", "CheckFailure"), "schemas.errors"),
    }

    def __getattr__(name: str) -> object:
        """Each name loads on first use, so that `--help` waits for no library, and a reader does not wait for Beam."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"personaworlds.{_HOMES.get(name, 'reader.release')}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
