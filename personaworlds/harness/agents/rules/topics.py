"""Tell the topic of an item from its tags, and of a description from its words."""

from collections import Counter
from functools import cache, lru_cache

from .history import Row
from .text import lines, query, squash, stems, words


@cache
def tag_topics() -> dict[str, str]:
    """Map each listed tag to its topic."""
    rows = [line.partition(" | ")[0].split(", ") for line in lines("topics")]
    return {squash(tag): tags[0] for tags in rows for tag in tags}


@cache
def word_topics() -> dict[str, list[str]]:
    """Map each listed stem to the topics that it hints at."""
    table: dict[str, list[str]] = {}
    for line in lines("topics"):
        for term in stems(line):
            table.setdefault(term, []).append(line.partition(" | ")[0].split(", ")[0])
    for line in lines("domains"):
        members, _, hints = line.partition(" | ")
        for term in stems(hints):
            table[term] = sorted({*table.get(term, []), *members.split(", ")})
    return table


def of_tags(tags: list[str]) -> str:
    """Give the topic that most tags name, or else the first tag."""
    keys = [squash(tag) for tag in tags]
    votes = Counter(tag_topics()[key] for key in keys if key in tag_topics())
    return votes.most_common(1)[0][0] if votes else "".join(keys[:1])


def of_item(event: Row) -> str:
    """Give the topic of an event's item."""
    return of_tags(event.get("tags") or [])


def of_slate_item(text: str) -> str:
    """Give the topic of an item that is shown as text."""
    return of_tags(text.split("#")[1:] or words(text))


@lru_cache(maxsize=5_000)
def spelled(text: str) -> set[str]:
    """Give the topics whose tags a text spells out."""
    tokens = words(text)
    runs = {"".join(tokens[i : i + n]) for n in (1, 2, 3) for i in range(len(tokens))}
    return {tag_topics()[run] for run in runs if run in tag_topics()}


def hinted(text: str) -> dict[str, float]:
    """Score the topics that a text hints at."""
    scores = dict.fromkeys(sorted(spelled(text)), 0.5)
    for term in sorted(query(text)):
        found = word_topics().get(term, [])
        for topic in found:
            scores[topic] = scores.get(topic, 0) + len(found) ** -0.2
    return scores
