"""The floors and the ceiling against which other agents are read."""

import hashlib
from collections import Counter, deque
from collections.abc import Mapping, Sequence

from personaworlds.harness.agents.crowd import Crowd
from personaworlds.harness.history import Row
from personaworlds.harness.terms import distinctive, terms_of_all
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import POSITIVE
from personaworlds.transforms.tasks.scoring import oracle_answer

RECENT_POSITIVES = 50


def best_first(question: Row, values: Sequence[float]) -> Row:
    """The answer that follows from a value per option. Ties fall by a hash, so that no position is favoured."""
    if question["shape"] == Shape.RESPOND:
        return {"text": ""}
    user_seed = [hashlib.blake2b(f"{question['task_id']} {option}".encode()).digest() for option in range(len(values))]
    ranking = sorted(range(len(values)), key=lambda option: (-values[option], user_seed[option]))
    return {"ranking": ranking} if question["shape"] == Shape.RANK else {"choice": ranking[0]}


class Random:
    def observe(self, event: Row) -> None:
        pass

    def answer(self, question: Row) -> Row:
        return best_first(question, [0] * len(question["options"]))


class NoHistory(Random):
    """Prefers what other people have liked: the item itself, or else the words that set an option apart."""

    def __init__(self, crowd: Crowd) -> None:
        self.crowd = crowd

    def answer(self, question: Row) -> Row:
        keys = [[item_id] for item_id in question["option_item_ids"]] or distinctive(question["options"])
        when, user_id = question["asked_at"], question["user_id"]
        likes = [max((self.crowd.likes(key, when, user_id) for key in own), default=0) for own in keys]
        return best_first(question, likes)


class Recent:
    """Prefers the option whose words are commonest in the latest positives."""

    def __init__(self) -> None:
        self.liked: deque[str] = deque(maxlen=RECENT_POSITIVES)

    def observe(self, event: Row) -> None:
        if event["signal"] in POSITIVE and event["text"]:
            self.liked.append(" ".join(f"#{tag}" for tag in event["tags"]) or event["text"])

    def answer(self, question: Row) -> Row:
        counts = Counter(term for found in terms_of_all(list(self.liked)) for term in found)
        return best_first(question, [sum(counts[term] for term in own) for own in distinctive(question["options"])])


class Oracle(Random):
    """Reads the answer key, to show that every task can be answered in full."""

    def __init__(self, keys: Mapping[str, Row]) -> None:
        self.keys = keys

    def answer(self, question: Row) -> Row:
        key = self.keys[question["task_id"]]
        return {"text": key["reference"]} | oracle_answer(key)
