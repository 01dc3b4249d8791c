"""Fits the gates that need no LLM, on the train split: logistic regressions that differ only in their features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area
from personaworlds.studies.storage.gates import embedding, online
from personaworlds.studies.storage.gates.base import Gate
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder, EncodedChat
from personaworlds.studies.storage.gates.classifier import LogisticModel, NgramModel
from personaworlds.studies.storage.gates.embedding import FeatureExtractor
from personaworlds.studies.storage.gates.subject_projection import SubjectProjection
from personaworlds.studies.storage.user_chats import IS_FIRST_REQUEST, IS_REQUEST, UserChats
from personaworlds.transforms import keyed_random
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

# This cap bounds the time to fit on a large release.
MAX_TRAIN_USERS = 240
# The share of chats worth keeping that the cautious gate may miss, tuned on train users' retention. A missed chat
# loses its facts, but a needless one only brings eviction nearer.
CAUTIOUS_MISSES = 0.02

AREAS = [area.value for area in Area]


def fit_gates(train: list[UserChats], embedder: Embedder) -> GateFactories:
    """Fits every gate. The test split has other words, so whatever learns words is tuned on subjects that it never saw.

    The online gate is stacked: its classifier learns on those subjects, and its models on the rest.
    """
    encoder = ChatEncoder(embedder, [chat for user in train for chat in user.chats])
    model = _fit_online_model(encoder, [_without_held_out(user) for user in train])
    baselines: dict[str, Callable[[], FeatureExtractor]] = {
        "greedy": embedding.GreedyFeatures,
        "context": partial(embedding.ContextFeatures, model.subjects),
        "structure": partial(embedding.StructureFeatures, model.subjects),
    }
    gates = length_gates(encoder, train)
    gates |= {name: TrainingSet.of(encoder, extractor, train).gate(best_f1) for name, extractor in baselines.items()}
    stacked = TrainingSet.of(encoder, partial(online.OnlineFeatures, model), train).held_out_only()
    variants = {name: stacked.only(np.isin(online.FEATURE_GROUPS, list(own))) for name, own in ONLINE_VARIANTS.items()}
    gates |= {name: variant.gate(best_f1) for name, variant in variants.items()}
    return gates | {CAUTIOUS: variants[ONLINE].gate(few_misses)}


def length_gates(encoder: ChatEncoder, train: list[UserChats]) -> GateFactories:
    chats = TrainingSet.of(encoder, embedding.LengthFeatures, train)
    chats = replace(chats, is_held_out=np.zeros_like(chats.is_held_out))
    is_request = pl.concat(user.truth for user in train).select(IS_REQUEST).to_series().to_numpy()
    return {"length": chats.gate(base_rate), LENGTH_OF_REQUESTS: chats.rows(is_request).gate(base_rate)}


@dataclass(frozen=True)
class TrainingSet:
    encoder: ChatEncoder
    new_extractor: Callable[[], FeatureExtractor]
    features: FloatArray
    """A row for each chat."""
    worth_keeping: BoolArray
    is_held_out: BoolArray
    """The rows that set the threshold, and not the weights. If there are none, all rows set both."""

    @classmethod
    def of(cls, encoder: ChatEncoder, new_extractor: Callable[[], FeatureExtractor], users: list[UserChats]) -> Self:
        features = [row for user in users for row in map(new_extractor().extract, map(encoder.encode, user.chats))]
        labels = pl.concat(user.truth["worth_keeping"] for user in users).to_numpy()
        return cls(encoder, new_extractor, np.array(features), labels, np.concatenate(list(map(_is_held_out, users))))

    def rows(self, kept: BoolArray) -> Self:
        kept_rows = {name: getattr(self, name)[kept] for name in ("features", "worth_keeping", "is_held_out")}
        return replace(self, **kept_rows)

    def held_out_only(self) -> Self:
        held_out = self.rows(self.is_held_out) if self.is_held_out.any() else self
        return replace(held_out, is_held_out=np.zeros_like(held_out.is_held_out))

    def only(self, kept: BoolArray) -> Self:
        """A copy with every feature but the `kept` ones set to 0, so that they get no weight."""
        return replace(self, features=self.features * kept)

    def gate(self, threshold_of: Callable[[FloatArray, BoolArray], float]) -> Callable[[], Gate]:
        fitting, tuning = self.rows(~self.is_held_out), self.held_out_only()
        classifier = LogisticModel.fit(fitting.features, fitting.worth_keeping)
        threshold = threshold_of(classifier.log_odds(tuning.features), tuning.worth_keeping)

        def new_gate() -> Gate:
            extractor = self.new_extractor()
            return lambda chat: bool(classifier.log_odds(extractor.extract(self.encoder.encode(chat))) >= threshold)

        return new_gate


def best_f1(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    order = np.argsort(-log_odds, kind="stable")
    f1 = 2 * worth_keeping[order].cumsum() / (np.arange(1, len(log_odds) + 1) + worth_keeping.sum())
    return float(log_odds[order[f1.argmax()]])


def few_misses(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    return float(np.quantile(log_odds[worth_keeping], CAUTIOUS_MISSES)) if worth_keeping.any() else np.inf


def base_rate(log_odds: FloatArray, worth_keeping: BoolArray) -> float:
    """A threshold at the base rate's log odds. With uninformative features, the best F1 would store every chat."""
    return float(np.log((worth_keeping.sum() + 1) / ((~worth_keeping).sum() + 1)))


def _is_held_out(user: UserChats) -> BoolArray:
    """A third of the subjects."""
    return keyed_random.below(3, "held out", keyed_random.hash_text(user.truth["subject"].fill_null(""))) == 0


def _without_held_out(user: UserChats) -> UserChats:
    kept = ~_is_held_out(user)
    return replace(user, chats=list(compress(user.chats, kept)), truth=user.truth.filter(kept))


def _fit_online_model(encoder: ChatEncoder, users: list[UserChats]) -> online.OnlineGateModel:
    """Fits the online gate's models on the ground truth of other users."""
    chats = [encoder.encode(chat) for user in users for chat in user.chats]
    truth = pl.concat(user.truth for user in users)
    subjects = SubjectProjection.fit(chats, truth["subject"].fill_null("").to_numpy())
    first = truth.select(IS_FIRST_REQUEST).to_series()
    return online.OnlineGateModel(
        subjects,
        NgramModel.fit(chats, truth["worth_keeping"]),
        NgramModel.fit(list(compress(chats, first)), truth["worth_keeping"].filter(first)),
        _fit_follow_ups(encoder, subjects, users),
        _fit_areas(subjects, chats, truth),
        _seconds_to_second_chat(truth),
    )


def _fit_follow_ups(encoder: ChatEncoder, subjects: SubjectProjection, users: list[UserChats]) -> LogisticModel:
    features, labels = [np.empty((0, online.N_FOLLOW_UP_FEATURES))], []
    for user in users:
        extractor, seqs = online.FollowUpFeatures(subjects), list[int]()
        for chat, callback in zip(user.chats, user.truth["callback_seq"], strict=True):
            if not (encoded := encoder.encode(chat)).with_companion:
                features.append(extractor.extract(encoded))
                labels += [seq == callback for seq in seqs[len(seqs) - len(features[-1]) :]]
                seqs.append(chat["seq"])
    return LogisticModel.fit(np.concatenate(features), labels)


def _fit_areas(subjects: SubjectProjection, chats: list[EncodedChat], truth: pl.DataFrame) -> LogisticModel:
    area = pl.col("area").replace_strict(AREAS, range(len(AREAS)), default=len(AREAS))
    labels = truth.select(pl.when(pl.col("project_id").count().over("subject") > 0).then(area).otherwise(len(AREAS)))
    return LogisticModel.fit(
        np.array([subjects.subject_vector(chat) for chat in chats]), labels.to_series(), len(AREAS) + 1
    )


def _seconds_to_second_chat(truth: pl.DataFrame) -> FloatArray:
    wait = pl.col("ts").sort().diff().drop_nulls().first().dt.total_seconds()
    projects = truth.drop_nulls("project_id").group_by("user_id", "project_id").agg(wait)
    return projects["ts"].drop_nulls().sort().to_numpy()
