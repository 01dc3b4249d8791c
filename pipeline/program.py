"""The source and data files of the running program."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path


@cache
def program_digest() -> str:
    return hashlib.sha256(b"".join(content for _, content in program_files())).hexdigest()


def program_files() -> Iterator[tuple[str, bytes]]:
    """Each file's path in a wheel, and its content, in a fixed order."""
    root = Path(str(files("personaworlds")))
    # In a checkout, three of the packages are links.
    for folder, _, names in sorted(os.walk(root, followlinks=True)):
        path = Path(folder).relative_to(root.parent)
        if not any(part.startswith((".", "__pycache__")) for part in path.parts):
            yield from ((f"{path}/{name}", Path(folder, name).read_bytes()) for name in sorted(names) if name[0] != ".")
