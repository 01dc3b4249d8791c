"""What the online gate learns from the truth of other users."""

from itertools import compress

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area
from personaworlds.studies.storage.gates.gists import Gist, Gists
from personaworlds.studies.storage.gates.logistic import Floats, Logistic
from personaworlds.studies.storage.gates.online import OnlineGateModel
from personaworlds.studies.storage.gates.phrases import Phrases
from personaworlds.studies.storage.gates.subjects import Subjects
from personaworlds.studies.storage.gates.threads import N_CUES, Threads
from personaworlds.studies.storage.lives import BEGINS_A_MATTER, Life

AREAS = [area.value for area in Area]


def learn(gists: Gists, lives: list[Life]) -> OnlineGateModel:
    read = [gists.of(chat) for life in lives for chat in life.chats]
    truth = pl.concat(life.truth for life in lives)
    subjects = Subjects.fit(read, truth["subject"].fill_null("").to_numpy())
    first = truth.select(BEGINS_A_MATTER).to_series()
    return OnlineGateModel(
        subjects,
        Phrases.fit(read, truth["worth_keeping"]),
        Phrases.fit(list(compress(read, first)), truth["worth_keeping"].filter(first)),
        _carries_on(gists, subjects, lives),
        _areas(subjects, read, truth),
        _waits(truth),
    )


def _carries_on(gists: Gists, subjects: Subjects, lives: list[Life]) -> Logistic:
    cues, labels = [np.empty((0, N_CUES))], []
    for life in lives:
        threads, seqs = Threads(subjects), list[int]()
        for chat, callback in zip(life.chats, life.truth["callback_seq"], strict=True):
            if not (gist := gists.of(chat)).with_companion:
                cues.append(threads.see(gist))
                labels += [seq == callback for seq in seqs[len(seqs) - len(cues[-1]) :]]
                seqs.append(chat["seq"])
    return Logistic.fit(np.concatenate(cues), labels)


def _areas(subjects: Subjects, read: list[Gist], truth: pl.DataFrame) -> Logistic:
    area = pl.col("area").replace_strict(AREAS, range(len(AREAS)), default=len(AREAS))
    labels = truth.select(pl.when(pl.col("project_id").count().over("subject") > 0).then(area).otherwise(len(AREAS)))
    return Logistic.fit(np.array([subjects.summary(gist) for gist in read]), labels.to_series(), len(AREAS) + 1)


def _waits(truth: pl.DataFrame) -> Floats:
    wait = pl.col("ts").sort().diff().drop_nulls().first().dt.total_seconds()
    projects = truth.drop_nulls("project_id").group_by("user_id", "project_id").agg(wait)
    return projects["ts"].drop_nulls().sort().to_numpy()
