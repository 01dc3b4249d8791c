"""Reads a file of scripts. docs/scripts.md describes the format."""

import re

from personaworlds.transforms.world.scripts.script import Entry, Line, Script, Step

_OPENING = re.compile(r"=== (\w+) (\w+)(?: (\w+))?(?:: (.+))?")
_STEP = re.compile(r"--- (\d+)\. (\w+) (\w+)(?: (\w+))?, day (\d+) (\d\d?):(\d\d)((?:, [^,]+)*)")
_ENTRY = re.compile(r"for day (\d+) (\d\d?):(\d\d)")
_HEADER = re.compile(r"([a-z]+)(?: (\w+))?:(?: (.+))?")


class ScriptError(Exception):
    """A file of scripts is malformed."""


def parse(source: str, name: str) -> list[Script]:
    scripts: list[Script] = []
    defaults: dict[str, str] = {}
    is_in_defaults = False
    for number, line in enumerate(source.splitlines(), start=1):
        try:
            if line[1:3] == ": ":
                scripts[-1].steps[-1].lines.append(Line(line[0], line[3:].rstrip()))
            elif line.startswith("  "):
                lines = scripts[-1].steps[-1].lines
                lines[-1] = Line(lines[-1].speaker, f"{lines[-1].text}\n{line[2:].rstrip().removeprefix('~')}")
            elif line.startswith("=== "):
                scripts.append(_script(line, f"{name}:{number}", defaults))
            elif line.startswith("--- "):
                scripts[-1].steps.append(_step(line))
            elif line.startswith("## "):
                key, _, value = _match(_HEADER, line[3:])
                defaults = (defaults if is_in_defaults else {}) | {key: value or ""}
            elif line.strip() and not line.startswith("#"):
                _add_header(scripts[-1], *_match(_HEADER, line))
        except (IndexError, ValueError, TypeError, AttributeError):
            raise ScriptError(f"{name}:{number}: cannot read {line[:60]!r}; see docs/scripts.md") from None
        is_in_defaults = line.startswith("## ")
    return scripts


def _match(pattern: re.Pattern[str], line: str) -> tuple[str, ...]:
    if not (found := pattern.fullmatch(line.rstrip())):
        raise ValueError(line)
    return found.groups()


def _script(line: str, origin: str, defaults: dict[str, str]) -> Script:
    place, occasion, chat_kind, about = _match(_OPENING, line)
    if place == "story":
        return Script(origin, occasion, about or "", dict(defaults))
    return Script(origin, None, about or "", dict(defaults), steps=[Step(place, occasion, chat_kind)])


def _add_header(script: Script, key: str, name: str, value: str) -> None:
    if key == "let":
        script.values[name] = value.split(" | ")
    elif key == "fact":
        script.facts[name] = value
    elif key == "ask":
        question, answer = value.rsplit(" = ", 1)
        script.questions.append((name, question, answer))
    elif name:
        raise ValueError(name)
    elif key == "needs":
        script.headers[key] = ", ".join([*script.listed(key), value])
    else:
        script.headers[key] = value or ""


def _step(line: str) -> Step:
    number, place, role, chat_kind, day, hour, minute, options = _match(_STEP, line)
    step = Step(place, role, chat_kind, int(number), int(day), 60 * int(hour) + int(minute))
    for option in options.split(", ")[1:]:
        match option.split(" "), step.entry:
            case ["after", cause], _:
                step.cause = int(cause)
            case ["if", ending], _:
                step.ending = ending
            case ["of", added], _:
                step.changes = int(added)
            case ["weekday" | "weekend" as days], _:
                step.days = days
            case ["sets", fact], _:
                key, value = fact.split("=")
                step.sets[key] = value
            case [minutes, "min"], Entry() as entry:
                step.entry = entry._replace(minutes=int(minutes))
            case [nights, "nights"], Entry() as entry:
                step.entry = entry._replace(nights=int(nights), kind="travel")
            case ["work" | "personal" | "social" | "health" as kind], Entry() as entry:
                step.entry = entry._replace(kind=kind)
            case _:
                day, hour, minute = _match(_ENTRY, option)
                step.entry = Entry(int(day), 60 * int(hour) + int(minute))
    return step
