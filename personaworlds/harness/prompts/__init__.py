"""Reads prompts and word lists, which are all model-written. The harness's are here, and a study's in its folder."""

from functools import cache

from personaworlds.schemas.package_data import read_text


@cache
def read_lines(name: str, package: str = __name__) -> list[str]:
    """The lines of `<name>.txt` in a package, without blank lines and comments."""
    lines = read_text(package, f"{name}.txt").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("# ")]


def prompt(name: str, package: str = __name__) -> str:
    return " ".join(read_lines(name, package))


def any_phrase(name: str, package: str = __name__) -> str:
    """A regular expression that matches any of the file's lines as whole words."""
    return rf"\b(?:{'|'.join(read_lines(name, package))})\b"
