"""Words, stems and the word lists."""

import re
from functools import cache, lru_cache
from pathlib import Path

WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+")
SUFFIX = re.compile(r"(?:ations?|ments?|ings?|ers?|ed|ly|es|s)$")


def lines(name: str) -> list[str]:
    """Read a word list."""
    return (Path(__file__).parent / "lists" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


STOP = frozenset(" ".join(lines("stop")).split())
FRAME = frozenset(" ".join(lines("frame")).split())
CUES = {
    name: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
    for name, pattern in (line.split(": ", 1) for line in lines("cues"))
}


@lru_cache(maxsize=50_000)
def cues(name: str, text: str) -> int:
    """Count the distinct cues of one kind in a text."""
    return len(set(CUES[name].findall(text.lower().replace("\u2019", "'"))))


def words(text: str) -> list[str]:
    """Split a text into lower-case words and numbers."""
    return WORD.findall(text.lower())


@lru_cache(maxsize=50_000)
def squash(text: str) -> str:
    """Spell a phrase as a hashtag would."""
    return "".join(words(text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Strip a common English ending."""
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    short = word if word.endswith("ss") else SUFFIX.sub("", word)
    if len(short) < 3:
        short = word.removesuffix("s")
    return re.sub(r"(?<=\w\w)([a-z])\1$", r"\1", short.removesuffix("e") if len(short) > 3 else short)[:7]


def stems(text: str) -> set[str]:
    """Give the stems of a text's content words."""
    return {stem(word) for word in words(text) if word not in STOP}


def query(text: str) -> set[str]:
    """Give the stems of a question, without the words that only frame it."""
    return {stem(word) for word in words(text) if word not in STOP and word not in FRAME}


@cache
def synonyms() -> dict[str, set[str]]:
    """Map each listed stem to the stems that can stand for it."""
    table: dict[str, set[str]] = {}
    for group in map(stems, lines("synonyms")):
        for word in group:
            table.setdefault(word, set()).update(group - {word})
    return table


def best(scores: list[float]) -> int:
    """Give the position of the highest score."""
    return max(range(len(scores)), key=scores.__getitem__, default=0)
