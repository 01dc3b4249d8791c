"""Known data sets: their layout, and the credit that their terms ask for."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, TypeVar

from personaworlds.schemas.settings.section import Section

PRESETS: dict[str, dict[str, Any]] = tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8"))
S = TypeVar("S", bound=Section)


def with_preset(own: S, preset: dict[str, Any]) -> S:
    """The user's settings over a preset's."""
    merged = dict(preset)
    for name, value in own.model_dump(exclude_defaults=True).items():
        merged[name] = preset.get(name, {}) | value if isinstance(value, dict) else value
    return type(own).model_validate(merged)


def recognized(log_header: Sequence[str], items_header: Sequence[str]) -> str | None:
    """The data set whose log and catalogue have exactly these headers."""
    for name, preset in PRESETS.items():
        if {*preset.get("log_header", ())} == {*log_header} and {*preset.get("items_header", ())} == {*items_header}:
            return name
    return None
