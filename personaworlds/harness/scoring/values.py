"""Matches a short response by value: what it must say, less what is false or needless."""

import re
from collections.abc import Sequence
from functools import cache

from personaworlds.harness.terms import SUFFIX
from personaworlds.transforms.text.tokenizer import LETTERS
from personaworlds.transforms.topics.terms import word_list

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = {word: n for n, word in enumerate(_UNITS)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_NUMBER_WORDS = re.compile(rf"\b(?:({'|'.join(_TENS)})[ -]({'|'.join(_UNITS[1:10])})|({'|'.join(_NUMBERS)}))\b")
_TOKEN = re.compile(rf"(\d+(?:,\d{{3}})*(?:[.:]\d+)?)(?:st|nd|rd|th)?|({LETTERS})")
# With more spare words than this, a response is a whole text, in which other numbers have a place.
SHORT = 5
# With this many times the spare words, and this many more, a response is worth nothing.
WORTHLESS_TIMES, WORTHLESS_MORE = 3, 4


def value_score(
    text: str, prompt: str, values: Sequence[Sequence[str]], rivals: Sequence[str], spare_words: int
) -> float:
    """From 0 to 1. Each of `values` is a list of the ways to say it.

    A response that also gives a rival value, or another number, is a guess among them and earns that share.
    """
    said, asked = content_words(text), content_words(prompt)
    right = frozenset().union(*(content_words(way) for ways in values for way in ways))
    wrong = [words for rival in rivals if (words := content_words(rival) - right - asked)]
    shared = frozenset().union(*map(content_words, rivals)) | asked
    share = sum(any(_says(said, content_words(way), shared) for way in ways) for ways in values) / len(values)

    given = [words for words in wrong if words <= said]
    extra = said - right - asked - frozenset().union(*given)
    n_false = len(given) + (_other_numbers(extra, right) if len(values) == 1 and spare_words <= SHORT else 0)
    excess = max(len(extra) - spare_words, 0)
    return share / (1 + n_false) * max(1 - excess / ((WORTHLESS_TIMES - 1) * spare_words + WORTHLESS_MORE), 0)


def content_words(text: str) -> frozenset[str]:
    """Stems, and numbers in one spelling. Function words count only in a text that has no others."""
    digits = _NUMBER_WORDS.sub(lambda found: str(sum(_NUMBERS[word] for word in found.groups() if word)), text.lower())
    tokens = [_number(number) if number else word for number, word in _TOKEN.findall(digits)]
    kept = [token for token in tokens if token not in _function_words() and (len(token) > 1 or token.isdigit())]
    return frozenset(SUFFIX.sub("", token) for token in kept or tokens)


def _says(said: frozenset[str], value: frozenset[str], shared: frozenset[str]) -> bool:
    """It takes all of a value's numbers, and half of the words that neither the prompt nor a rival has."""
    numbers = {word for word in value if word[0].isdigit()}
    words = value - shared - numbers
    return numbers <= said and 2 * len(words & said) >= len(words) if words else (numbers or value) <= said


def _other_numbers(extra: frozenset[str], right: frozenset[str]) -> int:
    """How many numbers stand beside a numeric value. Those that add up to a bare number are its working."""
    numbers = [word for word in extra if word[0].isdigit()]
    is_working = all(map(str.isdigit, numbers)) and {str(sum(map(int, numbers)))} == right
    return 0 if is_working or not any(word[0].isdigit() for word in right) else len(numbers)


def _number(written: str) -> str:
    """`7,100` is `7100`, `06:00` is `6`, and `10:50` is `10.50`."""
    return re.sub(r"^0+(?=\d)|\.00$", "", written.replace(",", "").replace(":", "."))


@cache
def _function_words() -> frozenset[str]:
    return frozenset(word_list("function"))
