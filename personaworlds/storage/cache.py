"""The user's cache folder, for what is downloaded or prepared once and shared by all builds."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "personaworlds"
