"""The source and data files of the running program."""

import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path


def program_files() -> Iterator[tuple[str, bytes]]:
    """Each file's path in a wheel, and its content, in a fixed order."""
    root = Path(str(files("personaworlds")))
    # In a checkout, three of the packages are links.
    for folder, _, names in sorted(os.walk(root, followlinks=True)):
        for file in (Path(folder, name) for name in sorted(names)):
            path = file.relative_to(root.parent)
            if not any(part.startswith((".", "__pycache__")) for part in path.parts):
                yield path.as_posix(), file.read_bytes()
