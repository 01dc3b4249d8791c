"""A temporary folder for files that Beam's options name, and that must therefore outlive the call that makes them."""

import atexit
import shutil
import tempfile
from pathlib import Path


def scratch_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="personaworlds-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
