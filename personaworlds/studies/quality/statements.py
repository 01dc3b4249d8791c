"""Parses a memory's text into likes and dislikes of the release's topics, with the same word lists for all."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from personaworlds.harness.prompts import any_phrase
from personaworlds.reader.release import Release
from personaworlds.transforms.text.tags import HASHTAG
from personaworlds.transforms.text.tokenizer import tokenize

LIKE, DISLIKE = 1, -1
TopicStance = tuple[int, int]
"""A topic, and `LIKE` or `DISLIKE`."""

# A term names a topic if this share of its items are on it. So `sports` and `fyp` name none.
MIN_TERM_PURITY = 0.6
# The most words in a name, such as "catch and release".
MAX_NAME_WORDS = 4
# A few users' entries: each is read again at every snapshot.
ENTRY_CACHE_SIZE = 50_000

CLAUSE_END = re.compile(r"[.!?;]\s|\n|\bbut\b")
SIGNAL = re.compile(r"\b(?:ex|im)plicit_(positive|negative)\b")
TALLY = re.compile(r"\b(\d{1,9}) (?:out )?of (\d{1,9})\b")
AGAINST, ENDED = (re.compile(any_phrase(f"words/{name}", __package__)) for name in ("dislikes", "endings"))
# "Does not like it any more" is a like that has ended, not a dislike that has ended.
ENDED_BY_DENIAL = re.compile(r"(?:\bnot|n['’]t)\b(?=.*\bany ?more\b)")


@dataclass(frozen=True)
class Statement:
    stance: TopicStance
    ended: bool = False
    """Whether it is given as something that has ceased to hold."""


class StatementParser:
    def __init__(self, labels: Mapping[str, int], terms: Mapping[str, int]) -> None:
        self._labels = {_joined(label): topic for label, topic in labels.items()}
        self._names = {_joined(term): topic for term, topic in terms.items()} | self._labels
        self.statements = lru_cache(ENTRY_CACHE_SIZE)(self._statements)

    @classmethod
    def of(cls, release: Release) -> "StatementParser":
        topics, terms = release.polars("topics"), release.polars("topic_terms").explode("topic_ids", "shares")
        own = terms.filter(terms["shares"] >= MIN_TERM_PURITY)
        return cls(dict(topics.select("label", "topic_id").rows()), dict(own.select("term", "topic_ids").rows()))

    def _statements(self, entry: str) -> tuple[Statement, ...]:
        """Parses an entry. An event with a signal takes its stance from that; other text is read clause by clause."""
        text = entry.lower()
        if signal := SIGNAL.search(text):
            side = LIKE if signal[1] == "positive" else DISLIKE
            return tuple(Statement((topic, side)) for topic in self._topics(text))
        return tuple(dict.fromkeys(found for clause in CLAUSE_END.split(text) for found in self._parse_clause(clause)))

    def _parse_clause(self, clause: str) -> Iterator[Statement]:
        """Yields a statement for each topic in a clause. A mention with nothing against it counts as a like."""
        if not (topics := self._topics(clause)):
            return
        prose = re.sub(HASHTAG, "", clause)
        side = DISLIKE if AGAINST.search(ENDED_BY_DENIAL.sub("", prose)) else LIKE
        if tally := TALLY.search(prose):  # As in "watched 1 of 5".
            lead = 2 * int(tally[1]) - int(tally[2])
            side *= (lead > 0) - (lead < 0)
        if side:
            yield from (Statement((topic, side), bool(ENDED.search(prose))) for topic in topics)

    def _topics(self, text: str) -> list[int]:
        """The topics named by label, or by over half as many terms as the most-named topic: one term may be noise."""
        names = list(self._names_in(tokenize(text)))
        votes = Counter(self._names[name] for name in names)
        labelled = {self._labels[name] for name in names if name in self._labels}
        return [topic for topic, n in votes.items() if topic in labelled or 2 * n > max(votes.values())]

    def _names_in(self, words: list[str]) -> Iterator[str]:
        """Yields the topic names in `words`. The longest match wins, so that "table tennis" is not also "tennis"."""
        start = 0
        while start < len(words):
            ends = range(min(start + MAX_NAME_WORDS, len(words)), start, -1)
            end = next((end for end in ends if "".join(words[start:end]) in self._names), None)
            if end:
                yield "".join(words[start:end])
            start = end or start + 1


def _joined(name: str) -> str:
    """A name in lower case without spaces, as a hashtag would spell it."""
    return "".join(tokenize(name.lower()))
