"""Parses a memory's text into likes and dislikes of the release's topics, with the same word lists for all."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from personaworlds.harness.prompts import any_phrase
from personaworlds.reader.release import Release
from personaworlds.schemas.tables.topics import TOPIC_RULES, TOPIC_TERMS, TOPICS
from personaworlds.transforms.text.tags import HASHTAG
from personaworlds.transforms.text.tokenizer import tokenize
from personaworlds.transforms.topics import TopicModel
from personaworlds.transforms.topics.drafts import QUORUM
from personaworlds.transforms.topics.terms import LONGEST_PHRASE, Source, as_term

LIKE, DISLIKE = 1, -1
TopicStance = tuple[int, int]
"""A topic, and `LIKE` or `DISLIKE`."""

# A few users' entries: each is read again at every snapshot.
ENTRY_CACHE_SIZE = 50_000

CLAUSE_END = re.compile(r"[.!?;]\s|\n|\bbut\b")
SIGNAL = re.compile(r"\b(?:ex|im)plicit_(positive|negative)\b")
YEAR = re.compile(r"\((\d{3})\d\)")
TALLY = re.compile(r"\b(\d{1,9}) (?:out )?of (\d{1,9})\b")
AGAINST, ENDED = re.compile(any_phrase("dislikes")), re.compile(any_phrase("words/endings", __package__))
# "Does not like it any more" is a like that has ended, not a dislike that has ended.
ENDED_BY_DENIAL = re.compile(r"(?:\bnot|n['’]t)\b(?=.*\bany ?more\b)")


@dataclass(frozen=True)
class Statement:
    stance: TopicStance
    ended: bool = False
    """Whether it is given as something that has ceased to hold."""
    also_on: tuple[int, ...] = ()
    """The other topics that its subject falls under: broader ones, lists and mixes."""

    def about(self, own_topics: Container[int]) -> list["Statement"]:
        """The statement as one on a user's own topics, where its subject is not one of them but falls under some."""
        topic, side = self.stance
        others = [other for other in self.also_on if other in own_topics and topic not in own_topics]
        return [Statement((each, side), self.ended) for each in others or [topic]]


class StatementParser:
    def __init__(self, labels: Mapping[str, int], votes: Mapping[str, Mapping[int, float]]) -> None:
        """`votes` has each term's vote for each of its topics, the narrowest topic first."""
        self._labels = {_joined(label): topic for label, topic in labels.items()}
        self._votes = votes
        self._most_words = max([LONGEST_PHRASE, *(len(tokenize(label)) for label in labels)])
        self.statements = lru_cache(ENTRY_CACHE_SIZE)(self._statements)

    @classmethod
    def of(cls, release: Release) -> "StatementParser":
        tables = {table.name: release.polars(table.name) for table in (TOPICS, TOPIC_RULES, TOPIC_TERMS)}
        topics, terms = tables[TOPICS.name], TopicModel.from_tables(tables).terms
        said = terms.select("term", "votes", topic_id="topic_ids").explode("topic_id", "votes")
        said = said.join(topics, on="topic_id").sort(-pl.col("votes"), "n_items", "topic_id")
        votes: dict[str, dict[int, float]] = {}
        for term, topic, vote in said.select("term", "topic_id", "votes").rows():
            votes.setdefault(term, {})[topic] = vote
        return cls(dict(topics.select("label", "topic_id").rows()), votes)

    def _statements(self, entry: str) -> tuple[Statement, ...]:
        """Parses an entry. An event with a signal takes its stance from that; other text is read clause by clause."""
        text = entry.lower()
        if signal := SIGNAL.search(text):
            side = LIKE if signal[1] == "positive" else DISLIKE
            return tuple(Statement((topic, side), False, tuple(others)) for topic, *others in self._topics(text))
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
            yield from (Statement((topic, side), bool(ENDED.search(prose)), tuple(others)) for topic, *others in topics)

    def _topics(self, text: str) -> list[tuple[int, ...]]:
        """For each subject of the text, its own topic and then the others that it falls under.

        A subject is named by its label, or by over half as many terms as the most-named one: one term may be noise.
        """
        names = [*self._names_in(tokenize(text)), *((None, f"{Source.DECADE}:{tens}0s") for tens in YEAR.findall(text))]
        total: defaultdict[int, float] = defaultdict(float)
        for term in sorted({term for _, term in names}):
            for topic, vote in self._votes.get(term, {}).items():
                total[topic] += vote
        subjects: defaultdict[int, list[int]] = defaultdict(list)
        mentions = Counter[int]()
        for labelled, term in names:
            reached = [
                topic for topic, vote in self._votes.get(term, {}).items() if vote > 0 and total[topic] >= QUORUM
            ]
            if topics := reached if labelled is None else [labelled, *reached]:
                subjects[topics[0]] += topics
                mentions[topics[0]] += 1
        by_label = {labelled for labelled, _ in names}
        named = (own for own, n in mentions.items() if own in by_label or 2 * n > max(mentions.values()))
        return [tuple(dict.fromkeys(subjects[own])) for own in named]

    def _names_in(self, words: list[str]) -> Iterator[tuple[int | None, str]]:
        """Yields each name in `words` as the topic that it is the label of, if any, and as a term.

        The longest match wins, so that "table tennis" is not also "tennis".
        """
        starts = range(len(words))
        runs = {(at, at + n): "".join(words[at : at + n]) for at in starts for n in range(1, self._most_words + 1)}
        terms = dict(
            zip(runs, pl.select(as_term(pl.lit(pl.Series(runs.values(), dtype=pl.String)))).to_series(), strict=True)
        )
        start = 0
        while start < len(words):
            spans = ((start, end) for end in range(min(start + self._most_words, len(words)), start, -1))
            span = next((span for span in spans if runs[span] in self._labels or terms[span] in self._votes), None)
            if span:
                yield self._labels.get(runs[span]), terms[span]
            start = span[1] if span else start + 1


def _joined(name: str) -> str:
    """A name in lower case without spaces, as a hashtag would spell it."""
    return "".join(tokenize(name.lower()))
