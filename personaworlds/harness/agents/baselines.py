"""Simple baselines and the oracle, against which other agents' scores are compared."""

import hashlib
from collections import Counter, deque
from collections.abc import Mapping, Sequence

from personaworlds.harness.agents.popularity import Popularity
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.score_answer import oracle_answer
from personaworlds.harness.terms import distinguishing_terms, terms_of_each
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import POSITIVE

RECENT_POSITIVES = 50


def answer_by_value(question: Row, values: Sequence[float]) -> Row:
    """Chooses or ranks options by their values. Ties are broken by a hash, so that no position is favoured."""
    if question["shape"] == Shape.RESPOND:
        return {"text": ""}
    tie_breaks = [hashlib.blake2b(f"{question['task_id']} {option}".encode()).digest() for option in range(len(values))]
    ranking = sorted(range(len(values)), key=lambda option: (-values[option], tie_breaks[option]))
    return {"ranking": ranking} if question["shape"] == Shape.RANK else {"choice": ranking[0]}


class RandomAgent:
    def observe(self, event: Row) -> None:
        pass

    def answer(self, question: Row) -> Row:
        return answer_by_value(question, [0] * len(question["options"]))


class PopularityAgent(RandomAgent):
    """Prefers what other people have liked: the item itself, or else the terms that distinguish an option."""

    def __init__(self, popularity: Popularity) -> None:
        self.popularity = popularity

    def answer(self, question: Row) -> Row:
        keys = [[item_id] for item_id in question["option_item_ids"]] or distinguishing_terms(question["options"])
        when, user_id = question["asked_at"], question["user_id"]
        likes = [max((self.popularity.likes(key, when, user_id) for key in own), default=0) for own in keys]
        return answer_by_value(question, likes)


class RecentAgent:
    """Prefers the option whose words are commonest in the latest positives."""

    def __init__(self) -> None:
        self.liked: deque[str] = deque(maxlen=RECENT_POSITIVES)

    def observe(self, event: Row) -> None:
        if event["signal"] in POSITIVE and event["text"]:
            self.liked.append(" ".join(f"#{tag}" for tag in event["tags"]) or event["text"])

    def answer(self, question: Row) -> Row:
        counts = Counter(term for found in terms_of_each(list(self.liked)) for term in found)
        options = distinguishing_terms(question["options"])
        return answer_by_value(question, [sum(counts[term] for term in own) for own in options])


class OracleAgent(RandomAgent):
    """Reads the answer key, to show that every task can be answered in full."""

    def __init__(self, keys: Mapping[str, Row]) -> None:
        self.keys = keys

    def answer(self, question: Row) -> Row:
        key = self.keys[question["task_id"]]
        return {"text": key["reference"]} | oracle_answer(key)
