"""Loads and checks a developer's own agent."""

import hashlib
import importlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from personaworlds.harness.agents.base import Agent, AgentSpec
from personaworlds.schemas.errors import InputError


def import_class(name: str, flag: str) -> Any:
    """The object that `module:Class` names. The current folder is searched first, as `python -m` would."""
    module_name, _, attribute = name.rpartition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name.removesuffix(".py").replace("/", "."))
    except Exception as error:
        raise InputError(
            f"{flag} {name}: importing {module_name} failed ({type(error).__name__}: {error}). "
            "Name a module that is in the current folder or installed, as in my_module:MyClass."
        ) from error
    if not hasattr(module, attribute):
        raise InputError(f"{flag} {name}: {module.__file__ or module_name} defines no {attribute!r}.")
    return getattr(module, attribute)


def custom_agent(make: Callable[[], Agent], name: str | None = None) -> AgentSpec:
    named = make if hasattr(make, "__qualname__") else type(make)
    name = name or f"{named.__module__}:{named.__qualname__}"
    if not callable(make):
        raise InputError(f"{name} cannot be called. Give the class itself: each user needs an instance of their own.")
    if inspect.isclass(make):
        for method in ("observe(event)", "answer(question)"):
            if not callable(getattr(make, method.partition("(")[0], None)):
                raise InputError(f"{name} has no method {method}. docs/evaluation.md has an example.")
    return AgentSpec(name, make, details={"source": _source_digest(named)})


def _source_digest(make: Callable[..., object]) -> str | None:
    """A hash of the source file, so that an edited agent does not resume from the old one's answers."""
    try:
        return hashlib.sha256(Path(inspect.getfile(make)).read_bytes()).hexdigest()[:16]
    except (OSError, TypeError):
        return None
