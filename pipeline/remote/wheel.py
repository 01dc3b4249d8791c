"""The code that is running, as a wheel for remote workers. An installed package has no setup.py to build one from."""

import base64
import hashlib
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from personaworlds.pipeline.program import program_files

NAME = "personaworlds"


def write_wheel(folder: Path, with_dependencies: bool = True) -> Path:
    version, pins = metadata.version(NAME), _pins() if with_dependencies else ()
    about = f"{NAME}-{version}.dist-info"
    contents = dict(program_files())
    contents[f"{about}/METADATA"] = _lines("Metadata-Version: 2.1", f"Name: {NAME}", f"Version: {version}", *pins)
    contents[f"{about}/WHEEL"] = _lines(
        "Wheel-Version: 1.0", f"Generator: {NAME}", "Root-Is-Purelib: true", "Tag: py3-none-any"
    )
    contents[f"{about}/RECORD"] = _lines(*(_record(*file) for file in contents.items()), f"{about}/RECORD,,")
    wheel = folder / f"{NAME}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return wheel


def _pins() -> Iterator[str]:
    """Pins each dependency to the version installed here, as other versions could write other bytes."""
    for requirement in metadata.requires(NAME) or ():
        if "extra ==" not in requirement:
            library = re.split(r"[^\w.-]", requirement)[0]
            yield f"Requires-Dist: {library}=={metadata.version(library)}"


def _record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}"


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
