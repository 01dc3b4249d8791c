"""Prints constraints.txt for this machine, or says why the libraries cannot be installed on it.

`make install` runs it first, with whichever Python 3 the user has.
"""

import platform
import sys
from pathlib import Path

CONTAINER = "Use a Linux container or virtual machine."


def major_minor(version: str) -> tuple:
    return tuple(int(number) for number in version.split(".")[:2] if number.isdigit())


def obstacle(python: tuple, system: str, machine: str, version: tuple) -> str:
    """Empty if there is none. `version` is that of macOS, or on Linux of glibc."""
    if not (3, 11) <= python < (3, 15):
        return "Python 3.11 to 3.14 is needed. Name one, as in: make PYTHON=python3.13"
    if system == "Darwin":
        if machine != "arm64":
            return (
                "Apache Beam and ONNX Runtime no longer publish wheels for Intel Macs. "
                "On Apple silicon, use a Python built for arm64. Otherwise: " + CONTAINER
            )
        if version < (13,):
            return "ONNX Runtime needs macOS 13 or later. " + CONTAINER
        if version < (14,) and python >= (3, 14):
            return "On macOS 13, ONNX Runtime needs Python 3.11 to 3.13. Name one, as in: make PYTHON=python3.13"
    elif system != "Linux":
        return "Linux or macOS is needed. " + CONTAINER
    elif machine not in ("x86_64", "aarch64") or version < (2, 28):
        return (
            "The libraries' wheels need x86-64 or ARM64, and glibc 2.28 or later. Use Debian 10 or later, not Alpine."
        )
    return ""


def constraints(system: str, version: tuple) -> str:
    """macOS 13 gets the last ONNX Runtime that was built for it."""
    lines = Path(__file__).resolve().parents[1].joinpath("constraints.txt").read_text().splitlines(keepends=True)
    is_old_mac = system == "Darwin" and version < (14,)
    return "".join(line for line in lines if not (is_old_mac and line.startswith("onnxruntime==")))


def main() -> None:
    system, (libc, libc_version) = platform.system(), platform.libc_ver()
    version = major_minor(platform.mac_ver()[0] or (libc_version if libc == "glibc" else ""))
    problem = obstacle(sys.version_info[:2], system, platform.machine(), version)
    if problem:
        sys.exit(problem)
    sys.stdout.write(constraints(system, version))


if __name__ == "__main__":
    main()
