"""Read a personaworlds release: `open_release(path)`, then ask for a table or for one user's world.

The public names are these and those of `personaworlds.harness`. All other modules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Release", "ReleaseError", "World", "open_release"]

if TYPE_CHECKING:
    from personaworlds.reader.release import Release, ReleaseError, World, open_release
else:

    def __getattr__(name: str) -> object:
        """The reader loads on first use, so that `--help` does not wait for polars and DuckDB."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("personaworlds.reader.release"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
