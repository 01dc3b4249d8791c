"""The simulated feed's topics and their tags, in English or in made-up words."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from personaworlds.schemas.package_data import read_toml

CONSONANTS, VOWELS = "bdfgklmnprstvz", "aeiou"


@dataclass(frozen=True)
class Topic:
    parent: str
    """The tag that it shares with its siblings."""
    tags: tuple[str, ...]
    sensitive: bool


@dataclass(frozen=True)
class Vocabulary:
    topics: tuple[Topic, ...]
    generic: tuple[str, ...]
    cues: dict[str, tuple[str, ...]]
    """For each motive that shows in text, the tags that show it."""


@cache
def english() -> Vocabulary:
    data = read_toml(__package__, "vocabulary.toml")
    topics = tuple(
        Topic(parent, tuple(tags.split(", ")), parent in data["sensitive"])
        for parent, siblings in data["groups"].items()
        for tags in siblings
    )
    cues = {motive: tuple(tags.split(", ")) for motive, tags in data["cues"].items()}
    return Vocabulary(topics, tuple(data["generic"].split(", ")), cues)


def made_up(seed: int) -> Vocabulary:
    """The English vocabulary, with every topic's and parent's tag replaced by a made-up word."""
    real = english()
    tags = list(dict.fromkeys(tag for topic in real.topics for tag in (topic.parent, *topic.tags)))
    word_for = dict(zip(tags, made_up_words(len(tags), syllables=3, seed=seed), strict=True))
    topics = (Topic(word_for[topic.parent], tuple(word_for[tag] for tag in topic.tags), False) for topic in real.topics)
    return replace(real, topics=tuple(topics))


def made_up_words(n: int, syllables: int, seed: int) -> list[str]:
    """Distinct words that can be pronounced."""
    sounds = np.array([consonant + vowel for consonant in CONSONANTS for vowel in VOWELS])
    numbers = np.random.default_rng([seed, syllables]).choice(len(sounds) ** syllables, n, replace=False)
    digits = numbers[:, None] // len(sounds) ** np.arange(syllables) % len(sounds)
    return ["".join(word) for word in sounds[digits].tolist()]
