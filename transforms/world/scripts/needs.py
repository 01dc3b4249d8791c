"""Standing facts as bits, so that one `&` tells whether a script suits a user."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.world.scripts.script import SLOT, Script

PERSON: dict[str, Any] = read_toml(__package__, "person.toml")
VALUES: dict[str, list[str]] = {key: list(values) for key, values in (PERSON["standing"] | PERSON["given"]).items()}
BITS = {fact: 1 << bit for bit, fact in enumerate((key, value) for key, values in VALUES.items() for value in values)}
MATTER_BITS = {matter: 1 << bit for bit, matter in enumerate(PERSON["matters"])}


def bits_of_key(key: str) -> int:
    return sum(BITS[key, value] for value in VALUES[key])


@cache
def ruled_out_by(need: str) -> int:
    """The facts that `pet=dog|cat` or `money!=tight` rules out."""
    key, _, values = need.partition("=")
    named = sum(BITS[key.removesuffix("!"), value] for value in values.split("|"))
    return named if key.endswith("!") else bits_of_key(key) - named


def ruled_out(needs: Iterable[str]) -> int:
    bits = 0
    for need in needs:
        bits |= ruled_out_by(need)
    return bits


def slots_of(script: Script) -> set[str]:
    return set(re.findall(SLOT, "\n".join(line.text for step in script.steps for line in step.lines)))


def needs_of(script: Script) -> list[str]:
    """What it says that it needs, and what its slots do, unless a step of its own brings that about."""
    own = {key for step in script.steps for key in step.sets}
    implied = (PERSON["slot_needs"][slot] for slot in sorted(slots_of(script) & PERSON["slot_needs"].keys()))
    return [*script.listed("needs"), *(need for need in implied if need.partition("=")[0] not in own)]
