"""Known data sets and exports: the settings that each implies, and how an export is told by its files' names."""

from collections.abc import Sequence
from typing import Any, TypeVar

from personaworlds.pipeline.inputs.discovery import is_match
from personaworlds.pipeline.inputs.files import File
from personaworlds.schemas.package_data import read_toml
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.section import Section

PRESETS: dict[str, dict[str, Any]] = read_toml(__package__, "presets.toml")
S = TypeVar("S", bound=Section)


def with_preset(own: S, preset: dict[str, Any]) -> S:
    """The user's settings over a preset's."""
    merged = dict(preset)
    for name, value in own.model_dump(exclude_defaults=True).items():
        merged[name] = preset.get(name, {}) | value if isinstance(value, dict) else value
    return type(own).model_validate(merged)


def with_implied(settings: Settings, preset: str | None) -> Settings:
    """With what a preset says beyond how to read, such as the kind of item, wherever the user has said nothing."""
    for section, values in PRESETS.get(preset or "", {}).get("implies", {}).items():
        own = getattr(settings, section)
        unsaid = {name: value for name, value in values.items() if name not in own.model_fields_set}
        settings = settings.model_copy(update={section: own.model_copy(update=unsaid)})
    return settings


def export_among(files: Sequence[File]) -> str | None:
    """The preset whose export has a file of one of these names."""
    for name, preset in PRESETS.items():
        patterns = (*preset.get("input", {}).get("members", ()), *preset.get("unreadable", ()))
        if any(is_match(file.path, pattern) for file in files for pattern in patterns):
            return name
    return None
