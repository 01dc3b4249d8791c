"""Simple baselines and the oracle, against which other agents' scores are compared."""

import hashlib
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
import polars as pl
import pyarrow.compute as pc

from personaworlds.harness.history import Row
from personaworlds.harness.scoring.score_answer import oracle_answer
from personaworlds.harness.terms import distinguishing_terms, terms_of_each
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import POSITIVE

RECENT_POSITIVES = 50

# The first shards are a stable sample of users (see `transforms.sampling`) that fits in memory.
SAMPLED_SHARDS = 2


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


class RecentAgent:
    """Prefers the option whose words are commonest in the items that the user liked most recently."""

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


class PopularityAgent(RandomAgent):
    """Prefers what other people have liked: the item itself, or else the terms that distinguish an option."""

    def __init__(self, release: Release) -> None:
        files, parts = files_of(release), range(min(SAMPLED_SHARDS, release.manifest["shards"]))
        is_shown = pc.field("signal").isin(list(POSITIVE)) & ~pc.field("platform").isin(CHAT_PLATFORMS)
        liked = pl.DataFrame(files.dataset("events", parts).to_table(["user_id", "ts", "item_id"], is_shown))
        is_liked = pc.field("item_id").isin(liked["item_id"].unique().to_list())
        items = pl.DataFrame(files.dataset("items").to_table(["item_id", "text"], is_liked))
        words = pl.Series(terms_of_each(items["text"].to_list()), dtype=pl.List(pl.String))
        keys = items.select("item_id", key=pl.concat_list("item_id", words)).explode("key")
        self._users = {user_id: number for number, user_id in enumerate(liked["user_id"].unique().sort())}
        rows = liked.with_columns(user=pl.col("user_id").rank("dense") - 1).join(keys, on="item_id").sort("key", "ts")
        self._times, self._likers = rows["ts"].dt.epoch("us").to_numpy(), rows["user"].to_numpy()
        spans = rows.with_row_index().group_by("key").agg(start=pl.min("index"), end=pl.max("index") + 1)
        self._spans = {key: (start, end) for key, start, end in spans.iter_rows()}

    def answer(self, question: Row) -> Row:
        keys = [[item_id] for item_id in question["option_item_ids"]] or distinguishing_terms(question["options"])
        when, user_id = question["asked_at"], question["user_id"]
        likes = [max((self._likes(key, when, user_id) for key in own), default=0) for own in keys]
        return answer_by_value(question, likes)

    def _likes(self, key: str, before: datetime, except_user: str) -> int:
        """Counts other users' earlier likes of `key`, an item id or a term. The user's own would be their history."""
        start, end = self._spans.get(key, (0, 0))
        earlier = int(np.searchsorted(self._times[start:end], round(before.timestamp() * 1e6)))
        return int((self._likers[start : start + earlier] != self._users.get(except_user, -1)).sum())
