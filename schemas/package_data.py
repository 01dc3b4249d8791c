"""Reads the data files that are installed beside a module: word lists, templates, rules and prompts."""

import operator
import tomllib
from collections.abc import Callable
from functools import cache, wraps
from importlib.resources import files
from typing import Any, TypeVar

Value = TypeVar("Value")

derive: Callable[[Callable[[], Any]], Any] = operator.call
"""How a `derived` function is run. The pipeline puts a cache on disk here."""


def derived(make: Callable[[], Value]) -> Callable[[], Value]:
    """`functools.cache`, for a slow function whose value follows from installed files alone."""
    return cache(wraps(make)(lambda: derive(make)))


def read_text(package: str | None, name: str) -> str:
    """The text of a data file. `package` is the caller's `__package__`, and `name` a path within it."""
    return files(str(package)).joinpath(name).read_text("utf-8")


def read_toml(package: str | None, name: str) -> dict[str, Any]:
    return tomllib.loads(read_text(package, name))
