"""Settings from a TOML file and `--set` flags, or from a Python program."""

import difflib
import os
import re
import tomllib
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location

# No setting is deeper than three names, and the third may hold a dot: input.signals.4.5
DEPTH = 3
WITHHELD = "(withheld)"
NAME_LISTS = ("remove_names", "keep_names")


def load_settings(config: str | None, assignments: Sequence[str]) -> Settings:
    values = _read_file(config) if config else {}
    typed = dict(parse_assignment(assignment) for assignment in assignments)
    for path, text in typed.items():
        # TOML would take off the single quotes that make a column's value a constant.
        is_constant = path[1:2] == ("columns",) and re.fullmatch(r"'[^\W\d][\w.-]*'", text)
        assign_setting(values, path, f"({text})" if is_constant else toml_value(text))
    _read_name_lists(values.get("privacy"))
    for problem in _problems(values):
        # `--set input.columns.user_id=7` names a header, although 7 reads as a number.
        for path, text in typed.items():
            if problem["type"] == "string_type" and problem["loc"][: len(path)] == path:
                assign_setting(values, path, text)
    return _validated(values, config, typed, "--set")


def settings_from_python(config: str | os.PathLike[str] | None, given: Mapping[str, Any] | None) -> Settings:
    """`given` has dotted or nested names and Python's values, which go over those of the file."""
    if not isinstance(given, Mapping | None):
        raise InputError("settings should be a dict, as in {'claims.fdr': 0.01}. Give a TOML file as config.")
    file = os.fspath(config) if config else None
    values, assigned = _read_file(file) if file else {}, dict(_flattened(given or {}))
    for path, value in assigned.items():
        assign_setting(values, path, value)
    _read_name_lists(values.get("privacy"))
    return _validated(values, file, assigned, "settings")


def _flattened(given: Mapping[Any, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in given.items():
        path = (*above, *str(name).split(".", max(DEPTH - 1 - len(above), 0)))
        if isinstance(value, Mapping) and len(path) < DEPTH:
            yield from _flattened(value, path)
        else:
            yield path, os.fspath(value) if isinstance(value, os.PathLike) else value


def _validated(values: dict[str, Any], config: str | None, given: Collection[tuple[str, ...]], flag: str) -> Settings:
    if problems := _problems(values):
        first = {problem["loc"][:DEPTH]: problem for problem in reversed(problems)}
        raise InputError("\n".join(_explain(problem, config, given, flag) for problem in reversed(first.values())))
    return Settings.model_validate(values)


def read_user_file(where: str, what: str) -> str:
    """The text of a small file in UTF-8 or, as Windows tools save it, UTF-16. `what` names it in errors."""
    try:
        content = Location.of(where).read_bytes()
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{where}, line {line}: {what} is not UTF-8. Save it as UTF-8.") from None
    except OSError:
        raise InputError(f"{where}: {what} is missing or cannot be read. Check the path.") from None


def fields(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting, by its dotted name."""
    for name, field in model.model_fields.items():
        dotted = prefix + (field.alias or name)
        if typing.get_origin(field.annotation) is None and isinstance(field.default, BaseModel):
            yield from fields(type(field.default), f"{dotted}.")
        else:
            yield dotted, field


def publishable(settings: Settings, expressions: Collection[str] = ()) -> dict[str, Any]:
    """The settings for the manifest, less the values that may be local paths, hosts, raw ids or people's names."""
    values = settings.model_dump(mode="json", by_alias=True)
    for file in ("input", "items"):
        values[file]["columns"] = without_expressions(values[file]["columns"], expressions)
    for dotted, field in fields():
        *sections, name = dotted.split(".")
        section = values
        for step in sections:
            section = section[step]
        if isinstance(field.json_schema_extra, dict) and field.json_schema_extra.get("private") and section[name]:
            section[name] = WITHHELD
    return values


def without_expressions(columns: dict[str, Any], expressions: Collection[str]) -> dict[str, Any]:
    """The column mapping with each SQL expression withheld, as an expression may quote a raw id."""

    def shown(name: str | None) -> str | None:
        return WITHHELD if name in expressions else name

    return {column: [*map(shown, to)] if isinstance(to, list) else shown(to) for column, to in columns.items()}


def _read_file(config: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_user_file(config, "the settings file"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{config} is not valid TOML: {error}. Text needs quotes, as in name = "value".') from None


def _read_name_lists(privacy: Any) -> None:
    """Puts a file's names in place of its path, so workers need no file, and a change in it changes the settings."""
    for setting in NAME_LISTS:
        if isinstance(privacy, dict) and isinstance(path := privacy.get(setting), str):
            try:
                text = read_user_file(path, f"the file of privacy.{setting}")
            except InputError as error:
                raise InputError(f"{error} Or give the names themselves, as in {setting} = ['Jane Doe'].") from None
            # A spreadsheet saves one column with quotes around any name that has a comma.
            lines = (line.strip(' \t,;"') for line in text.splitlines())
            privacy[setting] = [line for line in lines if any(map(str.isalpha, line)) and not line.startswith("# ")]


def parse_assignment(assignment: str) -> tuple[tuple[str, ...], str]:
    name, equals, text = assignment.partition("=")
    if not equals or not name.strip():
        raise InputError(f"--set {assignment}: expected NAME=VALUE, as in --set claims.fdr=0.01.")
    return tuple(step.strip().strip("\"'") for step in name.split(".", DEPTH - 1)), text


def toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def assign_setting(values: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    for step in path[:-1]:
        if not isinstance(values.get(step), dict):
            values[step] = {}
        values = values[step]
    values[path[-1]] = value


def _problems(values: dict[str, Any]) -> list[Any]:
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        return error.errors()
    return []


def _explain(problem: Any, config: str | None, given: Collection[tuple[str, ...]], flag: str) -> str:
    place = problem["loc"][:DEPTH]
    origin = flag if config is None or any(path[: len(place)] == place for path in given) else config
    name = ".".join(map(str, place))
    if problem["type"] != "extra_forbidden":
        return f"{origin}: {name}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
    if isinstance(problem["input"], dict) and problem["input"]:
        name += f".{next(iter(problem['input']))}"
    known = [dotted for dotted, _ in fields()]
    misplaced = [dotted for dotted in known if dotted.rpartition(".")[2] == name.rpartition(".")[2]]
    nearest = difflib.get_close_matches(name, misplaced or known, n=1, cutoff=0)[0]
    return f"{origin}: there is no setting {name}. Did you mean {nearest}? docs/settings.md lists them all."
