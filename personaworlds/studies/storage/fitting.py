"""Fits the gates that need no LLM, on the train split."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from personaworlds.studies.storage.gates import embedding
from personaworlds.studies.storage.gates.base import Gate
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder
from personaworlds.studies.storage.gates.classifier import ClassifierGate, FeatureExtractor
from personaworlds.studies.storage.gates.logistic import LogisticModel
from personaworlds.studies.storage.gates.online import FEATURE_GROUPS, OnlineFeatures
from personaworlds.studies.storage.online_training import train_online_model
from personaworlds.studies.storage.user_chats import IS_REQUEST, UserChats
from personaworlds.transforms.arrays import BoolArray, FloatArray
from personaworlds.transforms.topics.embedder import Embedder

GateFactories = dict[str, Callable[[], Gate]]

ONLINE, CAUTIOUS, LENGTH_OF_REQUESTS = "online", "online, cautious", "length, fitted on requests"
ONLINE_VARIANTS = {
    ONLINE: {"kind", "phrases", "first phrases", "thread", "habits"},
    "online, blind to shifts": {"kind", "phrases", "first phrases", "thread", "steady habits"},
    "online, no habits": {"kind", "phrases", "first phrases", "thread"},
    "online, no phrases": {"kind", "thread", "habits"},
    "online, phrases alone": {"kind", "phrases"},
}
VARIANTS = [LENGTH_OF_REQUESTS, *(name for name in ONLINE_VARIANTS if name != ONLINE)]
"""Ablations and controls, which get no retention score."""

# It bounds the work on a large release.
MAX_TRAIN_USERS = 240
# A missed chat loses its facts, but a needless one only brings eviction nearer. Tuned on train users' retention.
CAUTIOUS_MISSES = 0.02


def fit_gates(train: list[UserChats], embedder: Embedder) -> GateFactories:
    """The online gate is stacked: its classifier is fitted on a third of the users, and its models on the rest."""
    held_out = train[::3]
    fitted_on = [user for index, user in enumerate(train) if index % 3] or train
    encoder = ChatEncoder(embedder, [chat for user in fitted_on for chat in user.chats])
    model = train_online_model(encoder, fitted_on)
    baselines: dict[str, Callable[[], FeatureExtractor]] = {
        "greedy": embedding.GreedyFeatures,
        "context": partial(embedding.ContextFeatures, model.subjects),
        "structure": partial(embedding.StructureFeatures, model.subjects),
    }
    gates = length_gates(encoder, train)
    gates |= {name: TrainingSet.of(encoder, extractor, train).gate(best_f1) for name, extractor in baselines.items()}
    online = TrainingSet.of(encoder, partial(OnlineFeatures, model), held_out)
    for name, groups in ONLINE_VARIANTS.items():
        gates[name] = online.only(np.isin(FEATURE_GROUPS, list(groups))).gate(best_f1)
    return gates | {CAUTIOUS: online.only(np.isin(FEATURE_GROUPS, list(ONLINE_VARIANTS[ONLINE]))).gate(few_misses)}


def length_gates(encoder: ChatEncoder, train: list[UserChats]) -> GateFactories:
    chats = TrainingSet.of(encoder, embedding.LengthFeatures, train)
    is_request = pl.concat(user.truth for user in train).select(IS_REQUEST).to_series().to_numpy()
    requests = replace(chats, features=chats.features[is_request], worth_keeping=chats.worth_keeping[is_request])
    return {"length": chats.gate(base_rate), LENGTH_OF_REQUESTS: requests.gate(base_rate)}


@dataclass(frozen=True)
class TrainingSet:
    encoder: ChatEncoder
    new_extractor: Callable[[], FeatureExtractor]
    features: FloatArray
    """A row for each chat."""
    worth_keeping: BoolArray

    @classmethod
    def of(cls, encoder: ChatEncoder, new_extractor: Callable[[], FeatureExtractor], users: list[UserChats]) -> Self:
        features = [row for user in users for row in map(new_extractor().extract, map(encoder.encode, user.chats))]
        labels = pl.concat(user.truth["worth_keeping"] for user in users).to_numpy()
        return cls(encoder, new_extractor, np.array(features), labels)

    def only(self, kept: BoolArray) -> Self:
        """Sets the other features to 0, so that they get no weight."""
        return replace(self, features=self.features * kept)

    def gate(self, threshold_of: Callable[[FloatArray, BoolArray], float]) -> Callable[[], Gate]:
        classifier = LogisticModel.fit(self.features, self.worth_keeping)
        threshold = threshold_of(classifier.log_odds(self.features), self.worth_keeping)
        return lambda: ClassifierGate(self.encoder, self.new_extractor(), classifier, threshold)


def best_f1(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    order = np.argsort(-log_odds, kind="stable")
    f1 = 2 * worth_keeping[order].cumsum() / (np.arange(1, len(log_odds) + 1) + worth_keeping.sum())
    return float(log_odds[order[f1.argmax()]])


def few_misses(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    return float(np.quantile(log_odds[worth_keeping], CAUTIOUS_MISSES)) if worth_keeping.any() else np.inf


def base_rate(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    """Stores what is likelier than usual to be worth it. With uninformative features, the best F1 would store all."""
    return float(np.log((worth_keeping.sum() + 1) / ((~worth_keeping).sum() + 1)))
