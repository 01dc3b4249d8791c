"""What a memory's text says of the release's topics. It is read by word lists, the same for every memory."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from personaworlds.harness.prompts import lines
from personaworlds.reader.release import Release

LIKE, DISLIKE = 1, -1
Taste = tuple[int, int]
"""A topic, and `LIKE` or `DISLIKE`."""

# A term names a topic if this share of its items are on it. So `sports` and `fyp` name none.
OWN_SHARE = 0.6
# The words of the longest name that is looked for, such as "catch and release".
LONGEST_NAME = 4
# A few users' entries: each is read again at every snapshot.
REMEMBERED_ENTRIES = 50_000

WORD, HASHTAG = re.compile(r"\w+"), re.compile(r"#\w+")
CLAUSE_END = re.compile(r"[.!?;]\s|\n|\bbut\b")
SIGNAL = re.compile(r"\b(?:ex|im)plicit_(positive|negative)\b")
TALLY = re.compile(r"\b(\d{1,9}) (?:out )?of (\d{1,9})\b")
AGAINST, ENDED = (re.compile(rf"\b(?:{'|'.join(lines(name))})\b") for name in ("dislikes", "endings"))
# "Does not like it any more" ends a like, and is no dislike that has ended.
ENDED_BY_DENIAL = re.compile(r"(?:\bnot|n['’]t)\b(?=.*\bany ?more\b)")


@dataclass(frozen=True)
class Statement:
    taste: Taste
    ended: bool = False
    """Whether it is given as something that has ceased to hold."""


class Lexicon:
    def __init__(self, labels: Mapping[str, int], terms: Mapping[str, int]) -> None:
        self._labels = {_joined(label): topic for label, topic in labels.items()}
        self._names = {_joined(term): topic for term, topic in terms.items()} | self._labels
        self.statements = lru_cache(REMEMBERED_ENTRIES)(self._statements)

    @classmethod
    def of(cls, release: Release) -> "Lexicon":
        topics, terms = release.polars("topics"), release.polars("topic_terms").explode("topic_ids", "shares")
        own = terms.filter(terms["shares"] >= OWN_SHARE)
        return cls(dict(topics.select("label", "topic_id").rows()), dict(own.select("term", "topic_ids").rows()))

    def _statements(self, entry: str) -> tuple[Statement, ...]:
        """An event with its signal is one statement. Other text is read clause by clause."""
        text = entry.lower()
        if signal := SIGNAL.search(text):
            side = LIKE if signal[1] == "positive" else DISLIKE
            return tuple(Statement((topic, side)) for topic in self._topics(text))
        return tuple(dict.fromkeys(found for clause in CLAUSE_END.split(text) for found in self._read(clause)))

    def _read(self, clause: str) -> Iterator[Statement]:
        """To note a topic of someone, and say nothing against it, is to say that they like it."""
        if not (topics := self._topics(clause)):
            return
        prose = HASHTAG.sub("", clause)
        side = DISLIKE if AGAINST.search(ENDED_BY_DENIAL.sub("", prose)) else LIKE
        if tally := TALLY.search(prose):  # As in "watched 1 of 5".
            lead = 2 * int(tally[1]) - int(tally[2])
            side *= (lead > 0) - (lead < 0)
        if side:
            yield from (Statement((topic, side), bool(ENDED.search(prose))) for topic in topics)

    def _topics(self, text: str) -> list[int]:
        """Those called by their label, and those with over half as many terms as the leader: one may be a stray."""
        names = list(self._names_in(WORD.findall(text)))
        votes = Counter(self._names[name] for name in names)
        called = {self._labels[name] for name in names if name in self._labels}
        return [topic for topic, n in votes.items() if topic in called or 2 * n > max(votes.values())]

    def _names_in(self, words: list[str]) -> Iterator[str]:
        """The longest first, so that "table tennis" is not also "tennis"."""
        start = 0
        while start < len(words):
            ends = range(min(start + LONGEST_NAME, len(words)), start, -1)
            end = next((end for end in ends if "".join(words[start:end]) in self._names), None)
            if end:
                yield "".join(words[start:end])
            start = end or start + 1


def _joined(name: str) -> str:
    """As a hashtag would spell it."""
    return "".join(WORD.findall(name.lower()))
