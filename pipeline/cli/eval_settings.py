"""The settings and the results folder, from the flags that `eval` and `study` share."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from personaworlds.harness.settings import EvalSettings
from personaworlds.pipeline.config import assign_setting, parse_assignment, toml_value
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location


def eval_settings(arguments: Namespace) -> EvalSettings:
    shared = {name: getattr(arguments, name) for name in ("base_url", "max_tokens") if getattr(arguments, name)}
    values: dict[str, Any] = {role: shared | {"model": getattr(arguments, role)} for role in ("model", "judge")}
    values["policy"] = arguments.policy
    for path, text in map(parse_assignment, arguments.set):
        # An Azure version, such as 2024-10-21, would read as a date.
        assign_setting(values, path, text.strip("\"'") if path[-1] == "api_version" else toml_value(text))
    try:
        return EvalSettings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise InputError(f"{'.'.join(map(str, problem['loc']))}: {cause}. docs/evaluation.md lists them.") from None


def results_folder(folder: str) -> Path:
    place = Location.of(folder)
    if not place.is_local:
        raise InputError(f"{place} is not on this machine. Results and their journal need a local folder.")
    require_outside_releases(place)
    return Path(place.path)
