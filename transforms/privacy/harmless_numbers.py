"""Keeps the numbers that only look like contact details: ISBNs, product codes, versions, scores, sizes and amounts."""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from string import digits

import polars as pl

from personaworlds.transforms.privacy.cues import PYTHON, cue_pattern
from personaworlds.transforms.text.columns import map_where

# Noncharacters, which stand in for the ten digits while the patterns run. `contacts` strips them from its input.
MASKS = "".join(chr(0xFDD2 + digit) for digit in range(10))
# No pattern takes fewer digits without a cue, but for that of an IP address.
HINT = r"[0-9](?:[^\pL0-9]{0,3}[0-9]){6}|[0-9](?:\.[0-9]+){3}"

# So many numbers in a row, an equal step of at most this apart, are a series. Danish phone numbers are four pairs.
SHORTEST_SERIES, LARGEST_STEP = 5, 10
# How much text on either side of a number is searched for a cue.
CONTEXT = 30

# A number with all its groups: any part of it alone may look harmless.
_NUMBER = re.compile(r"\d(?:[\s,;./_()\u2010-\u2015-]{0,3}\d)*")
_SCORES = re.compile(r"(?:[1-9]?\d[-–][1-9]?\d(?:\(\d\d?\))?(?:,? |[,;]|$)){3,}")
_ROUND_RANGE = re.compile(r"([1-9]\d{1,4}00) ?[-–] ?([1-9]\d{1,4}00)")
_MASKING = str.maketrans(digits, MASKS)


def sparing_harmless_numbers(texts: pl.Series, scrub: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Applies `scrub` with the digits of harmless numbers hidden from it."""
    has_number = texts.str.contains(HINT)
    masked = map_where(texts, has_number, lambda some: pl.Series([_NUMBER.sub(_masked, text) for text in some]))
    return map_where(scrub(masked), has_number, lambda some: some.str.replace_many(list(MASKS), list(digits)))


def _masked(number: re.Match[str]) -> str:
    start, end = number.span()
    before, after = number.string[max(start - CONTEXT, 0) : start], number.string[end : end + CONTEXT]
    return number[0].translate(_MASKING) if len(number[0]) > 6 and _is_harmless(number[0], before, after) else number[0]


def _is_harmless(number: str, before: str, after: str) -> bool:
    if before.endswith(("+", "+(")) or _ends_with("phone_cue").search(before):
        return False
    groups = re.findall(r"\d+", number)
    n_digits = sum(map(len, groups))
    is_short_list = len(groups) > 2 and all(re.fullmatch(r"[1-9]\d{0,2}", group) for group in groups)
    return bool(
        _is_isbn(groups)
        # The longest product number has 14 digits, and a card's more.
        or (n_digits <= 14 and _ends_with("product_cue").search(before))
        or (re.fullmatch(r"\d{1,4}(?:\.\d{1,5}){2,3}", number) and _ends_with("version_cue").search(before))
        or (is_short_list and (_is_series([*map(int, groups)]) or _ends_with("list_cue").search(before)))
        or _SCORES.fullmatch(number)
        or ((ends := _ROUND_RANGE.fullmatch(number)) and int(ends[1]) < int(ends[2]) <= 10 * int(ends[1]))
        or (re.fullmatch(r"[1-9]\d{6,8}|[1-9]\d{0,2}(?:[ .]\d{3}){2}", number) and _unit().match(after))
    )


def _is_isbn(groups: list[str]) -> bool:
    """Whether the checksum is an ISBN's. No phone number starts as an ISBN-13 does, or is grouped as an ISBN-10 is."""
    number = "".join(groups)
    if len(number) == 10 and len(groups) == 4 and len(groups[0]) == len(groups[-1]) == 1:
        return sum(int(digit) * place for place, digit in enumerate(number, 1)) % 11 == 0
    checksum = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(number))
    return len(number) == 13 and number.startswith(("978", "979")) and checksum % 10 == 0


def _is_series(numbers: list[int]) -> bool:
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return len(numbers) >= SHORTEST_SERIES and len(steps) == 1 and 0 < abs(steps.pop()) <= LARGEST_STEP


@cache
def _ends_with(cue: str) -> re.Pattern[str]:
    link = r"(?:[\s:#.]+(?i:is|are|were|me|us|on|at|no|number))*[\s:#.]*(?:[A-Z]{1,4}-?)?"
    return re.compile(f"{cue_pattern(cue, PYTHON)}{link}$")


@cache
def _unit() -> re.Pattern[str]:
    return re.compile(f" {cue_pattern('unit_word', PYTHON)}")
