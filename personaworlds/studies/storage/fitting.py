"""Fits the gates that need no model, on the train split."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.studies.storage.gates import Gate
from personaworlds.studies.storage.gates.embedding import ContextCues, GreedyCues, LengthCues, StructureCues
from personaworlds.studies.storage.gates.gists import Gists
from personaworlds.studies.storage.gates.logistic import Floats, Logistic
from personaworlds.studies.storage.gates.online import SOURCES, OnlineCues
from personaworlds.studies.storage.gates.weighing import Cues, Weighing
from personaworlds.studies.storage.lives import IS_REQUEST, Life
from personaworlds.studies.storage.lore import learn
from personaworlds.transforms.topics.embedder import Embedder

Flags = NDArray[np.bool_]
Makers = dict[str, Callable[[], Gate]]

ONLINE, CAUTIOUS, LENGTH_OF_REQUESTS = "online", "online, cautious", "length, fitted on requests"
ONLINE_SOURCES = {
    ONLINE: {"kind", "phrases", "first phrases", "thread", "habits"},
    "online, blind to shifts": {"kind", "phrases", "first phrases", "thread", "steady habits"},
    "online, no habits": {"kind", "phrases", "first phrases", "thread"},
    "online, no phrases": {"kind", "thread", "habits"},
    "online, phrases alone": {"kind", "phrases"},
}
VARIANTS = [LENGTH_OF_REQUESTS, *(name for name in ONLINE_SOURCES if name != ONLINE)]
"""Gates that only show where another's score comes from."""

# It bounds the work on a large release.
MOST_TRAIN_USERS = 240
# A chat missed loses its facts, but one stored in vain only brings eviction nearer. Chosen by train users' retention.
CAUTIOUS_MISSES = 0.02


def fit_gates(train: list[Life], embedder: Embedder) -> Makers:
    """The online gate's cues are weighed on a third of the users, on whom its lore is not learnt."""
    held_out = train[::3]
    taught = [life for place, life in enumerate(train) if place % 3] or train
    gists = Gists(embedder, [chat for life in taught for chat in life.chats])
    lore = learn(gists, taught)
    baselines: dict[str, Callable[[], Cues]] = {
        "greedy": GreedyCues,
        "context": partial(ContextCues, lore.subjects),
        "structure": partial(StructureCues, lore.subjects),
    }
    gates = length_gates(gists, train)
    gates |= {name: Examples.of(gists, cues, train).gate(best_f1) for name, cues in baselines.items()}
    online = Examples.of(gists, partial(OnlineCues, lore), held_out)
    for name, sources in ONLINE_SOURCES.items():
        gates[name] = online.only(np.isin(SOURCES, list(sources))).gate(best_f1)
    return gates | {CAUTIOUS: online.only(np.isin(SOURCES, list(ONLINE_SOURCES[ONLINE]))).gate(few_misses)}


def length_gates(gists: Gists, train: list[Life]) -> Makers:
    chats = Examples.of(gists, LengthCues, train)
    is_request = pl.concat(life.truth for life in train).select(IS_REQUEST).to_series().to_numpy()
    requests = replace(chats, seen=chats.seen[is_request], worth_keeping=chats.worth_keeping[is_request])
    return {"length": chats.gate(base_rate), LENGTH_OF_REQUESTS: requests.gate(base_rate)}


@dataclass(frozen=True)
class Examples:
    gists: Gists
    new_cues: Callable[[], Cues]
    seen: Floats
    """A row of cues for each chat."""
    worth_keeping: Flags

    @classmethod
    def of(cls, gists: Gists, new_cues: Callable[[], Cues], lives: list[Life]) -> Self:
        seen = [row for life in lives for row in map(new_cues().see, map(gists.of, life.chats))]
        return cls(gists, new_cues, np.array(seen), pl.concat(life.truth["worth_keeping"] for life in lives).to_numpy())

    def only(self, used: Flags) -> Self:
        """A cue that is always 0 gets no weight."""
        return replace(self, seen=self.seen * used)

    def gate(self, threshold_of: Callable[[Floats, Flags], float]) -> Callable[[], Gate]:
        scales = Logistic.fit(self.seen, self.worth_keeping)
        threshold = threshold_of(scales.log_odds(self.seen), self.worth_keeping)
        return lambda: Weighing(self.gists, self.new_cues(), scales, threshold)


def best_f1(odds: Floats, worth_keeping: Flags) -> float:
    order = np.argsort(-odds, kind="stable")
    f1 = 2 * worth_keeping[order].cumsum() / (np.arange(1, len(odds) + 1) + worth_keeping.sum())
    return float(odds[order[f1.argmax()]])


def few_misses(odds: Floats, worth_keeping: Flags) -> float:
    return float(np.quantile(odds[worth_keeping], CAUTIOUS_MISSES)) if worth_keeping.any() else np.inf


def base_rate(odds: Floats, worth_keeping: Flags) -> float:
    """Stores what is likelier than usual to be worth it. With cues that tell nothing, the best F1 would store all."""
    return float(np.log((worth_keeping.sum() + 1) / ((~worth_keeping).sum() + 1)))
