"""Reads the data files that are installed beside a module: word lists, templates, rules and prompts."""

import tomllib
from importlib.resources import files
from typing import Any


def read_text(package: str | None, name: str) -> str:
    """The text of a data file. `package` is the caller's `__package__`, and `name` a path within it."""
    return files(str(package)).joinpath(name).read_text("utf-8")


def read_toml(package: str | None, name: str) -> dict[str, Any]:
    return tomllib.loads(read_text(package, name))
