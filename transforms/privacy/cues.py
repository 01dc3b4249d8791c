"""The phrases of `patterns/cues.toml`, as lists and as regular expressions."""

import re
import unicodedata
from typing import NamedTuple

from personaworlds.schemas.package_data import read_toml

CUES: dict[str, list[str]] = {
    name: [phrase.strip() for phrase in phrases.split(",")]
    for name, phrases in read_toml(__package__, "patterns/cues.toml").items()
}

# A cue this long is not the end of another word by accident, as "pin" is of "spin", so "wifipassword" counts too.
UNMISTAKABLE_LETTERS = 8
# A shorter word is another one without its accent, as "é" is.
ACCENT_OPTIONAL_LETTERS = 3


class Boundaries(NamedTuple):
    """The word boundary beside an ASCII letter, which also parts "wifi" from "密码", and beside any other cased one."""

    ascii: str
    other: str


POLARS, PYTHON = Boundaries(r"(?-u:\b)", r"\b"), Boundaries(r"(?a:\b)", r"\b")
# A Unicode boundary would take polars off its fastest engine.
PREFILTER = Boundaries(POLARS.ascii, "")


def cue_pattern(name: str, boundaries: Boundaries = POLARS) -> str:
    """Matches any phrase of a list, the longest first."""

    def beside(character: str) -> str:
        if character.isascii():
            return boundaries.ascii if character.isalnum() else ""
        return boundaries.other if character.islower() else ""

    groups: dict[tuple[str, str], list[str]] = {}
    for phrase in sorted(CUES[name], key=lambda phrase: (-len(phrase), phrase)):
        start = f"(?:{beside(phrase[0])}|_)" if len(phrase) < UNMISTAKABLE_LETTERS and beside(phrase[0]) else ""
        spelled = "".join(map(_any_spelling, phrase)) if len(phrase) >= ACCENT_OPTIONAL_LETTERS else phrase
        groups.setdefault((start, beside(phrase[-1])), []).append(spelled)
    return "(?i:" + "|".join(f"{start}(?:{'|'.join(some)}){end}" for (start, end), some in groups.items()) + ")"


def _any_spelling(character: str) -> str:
    if character in " -'":
        return r"[\x20._'’-]{0,2}"
    plain, *marks = list(unicodedata.normalize("NFD", character))
    return f"[{plain}{character}]" if marks and all(map(unicodedata.combining, marks)) else re.escape(character)
