"""What `eval` and `study` make of their flags: settings, a folder for results, and models."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from personaworlds._location import Location
from personaworlds.harness._settings import EvalSettings
from pipeline.config import _assign, _parse, _value
from pipeline.publishing.history import require_outside_releases
from pipeline.reply_cache import ReplyCache
from schemas.errors import InputError
from schemas.settings.writer import ModelSettings
from transforms.models import Model, api_key


def eval_settings(arguments: Namespace) -> EvalSettings:
    shared = {name: getattr(arguments, name) for name in ("base_url", "max_tokens") if getattr(arguments, name)}
    values: dict[str, Any] = {role: shared | {"model": getattr(arguments, role)} for role in ("model", "judge")}
    for path, text in map(_parse, arguments.set):
        # An Azure version, such as 2024-10-21, would read as a date.
        _assign(values, path, text.strip("\"'") if path[-1] == "api_version" else _value(text))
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


def cached_model(settings: ModelSettings, out: Path) -> Model:
    api_key(settings)
    return Model(settings, ReplyCache(Location.of(out / "cache")))
