"""Count how a user responds to each topic."""

import math
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

from . import topics
from .history import History, Row, days, spoken
from .text import CUES, cues, squash


def positive(event: Row) -> bool:
    """Say whether the user took to an item."""
    return bool(event["signal"].endswith("positive"))


class Taste:
    """A user's likes as of one time."""

    def __init__(self, history: History, now: datetime) -> None:
        self.now = now
        self.events: dict[str, list[Row]] = defaultdict(list)
        for event in history.feed:
            self.events[topics.of_item(event)].append(event)
        self.size = len(history.feed) + 1
        liked = [event for event in history.feed if positive(event)]
        self.base = (len(liked) + 1) / (self.size + 1)
        self.explicit = (sum(event["signal"] == "explicit_positive" for event in liked) + 1) / (len(liked) + 2)
        self.steered = {topics.of_item(e): -1 if cues("less", spoken(e)) else 1 for e in history.directives}
        self.forgotten = {
            topic
            for note in history.of_kind("chatbot")
            if len(note.turns) <= 4 and len(note.said("bot")) < 260
            if cues("forget", note.said("user")) and cues("forgotten", note.said("bot"))
            for topic in topics.spelled(note.said("user"))
        }

    def response(self, topic: str, half_life: float, prior: float) -> float:
        """Measure how much better than usual a topic is received, with recent items counting most."""
        total = weight = 0.0
        for event in self.events.get(topic, []):
            share = 0.5 ** (days(event["ts"], self.now) / half_life)
            strength = 1.5 if event["signal"].startswith("explicit") else 1
            total += share * strength * (positive(event) - self.base)
            weight += share
        return total / (weight + prior)

    def want(self, topic: str) -> float:
        """Say from -1 to 1 whether a topic is a current like."""
        if topic in self.forgotten:
            return -1.5
        return math.tanh(6 * self.response(topic, 3, 3))

    def recent(self, topic: str) -> int:
        """Count a topic's positives of the last three days."""
        return sum(positive(e) and days(e["ts"], self.now) <= 3 for e in self.events.get(topic, []))

    def motive(self, topic: str, kind: str) -> float:
        """Give the log-odds that a like shows a motive."""
        liked = [event for event in self.events.get(topic, []) if positive(event)]
        if kind in ("privacy", "belonging"):
            hits = sum(event["signal"] == "explicit_positive" for event in liked)
            usual, marked = self.explicit, self.explicit / 8 if kind == "privacy" else min(0.9, self.explicit * 3)
        else:
            hits = sum(any(CUES[f"{kind}_tags"].fullmatch(squash(tag)) for tag in e["tags"]) for e in liked)
            usual, marked = 0.04, 0.35
        return hits * math.log(marked / usual) + (len(liked) - hits) * math.log((1 - marked) / (1 - usual))

    def expect(self, text: str, value: Callable[[str], float]) -> float:
        """Average a value over the topics that a description may be on; an unknown topic counts as 0."""
        weights = {
            topic: math.expm1(2.5 * min(score, 8)) * min(1.0, len(self.events.get(topic, [])) / self.size * 20) ** 1.5
            for topic, score in topics.hinted(text).items()
        }
        return sum(weight * value(topic) for topic, weight in weights.items()) / (sum(weights.values()) + 1)
