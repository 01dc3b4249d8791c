"""Trains the online gate's models on the ground truth of other users."""

from itertools import compress

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder, EncodedChat
from personaworlds.studies.storage.gates.follow_ups import N_FEATURES, FollowUpFeatures
from personaworlds.studies.storage.gates.lda import SubjectProjection
from personaworlds.studies.storage.gates.logistic import LogisticModel
from personaworlds.studies.storage.gates.ngrams import NgramModel
from personaworlds.studies.storage.gates.online import OnlineGateModel
from personaworlds.studies.storage.user_chats import IS_FIRST_REQUEST, UserChats
from personaworlds.transforms.arrays import FloatArray

AREAS = [area.value for area in Area]


def train_online_model(encoder: ChatEncoder, users: list[UserChats]) -> OnlineGateModel:
    chats = [encoder.encode(chat) for user in users for chat in user.chats]
    truth = pl.concat(user.truth for user in users)
    subjects = SubjectProjection.fit(chats, truth["subject"].fill_null("").to_numpy())
    first = truth.select(IS_FIRST_REQUEST).to_series()
    return OnlineGateModel(
        subjects,
        NgramModel.fit(chats, truth["worth_keeping"]),
        NgramModel.fit(list(compress(chats, first)), truth["worth_keeping"].filter(first)),
        _fit_follow_ups(encoder, subjects, users),
        _fit_areas(subjects, chats, truth),
        _waits(truth),
    )


def _fit_follow_ups(encoder: ChatEncoder, subjects: SubjectProjection, users: list[UserChats]) -> LogisticModel:
    features, labels = [np.empty((0, N_FEATURES))], []
    for user in users:
        extractor, seqs = FollowUpFeatures(subjects), list[int]()
        for chat, callback in zip(user.chats, user.truth["callback_seq"], strict=True):
            if not (encoded := encoder.encode(chat)).with_companion:
                features.append(extractor.extract(encoded))
                labels += [seq == callback for seq in seqs[len(seqs) - len(features[-1]) :]]
                seqs.append(chat["seq"])
    return LogisticModel.fit(np.concatenate(features), labels)


def _fit_areas(subjects: SubjectProjection, chats: list[EncodedChat], truth: pl.DataFrame) -> LogisticModel:
    area = pl.col("area").replace_strict(AREAS, range(len(AREAS)), default=len(AREAS))
    labels = truth.select(pl.when(pl.col("project_id").count().over("subject") > 0).then(area).otherwise(len(AREAS)))
    return LogisticModel.fit(np.array([subjects.summary(chat) for chat in chats]), labels.to_series(), len(AREAS) + 1)


def _waits(truth: pl.DataFrame) -> FloatArray:
    wait = pl.col("ts").sort().diff().drop_nulls().first().dt.total_seconds()
    projects = truth.drop_nulls("project_id").group_by("user_id", "project_id").agg(wait)
    return projects["ts"].drop_nulls().sort().to_numpy()
