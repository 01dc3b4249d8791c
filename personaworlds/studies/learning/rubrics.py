"""Rubrics: checks on five dimensions, picked by comparing a policy's successes with its failures."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.slots import Operation
from personaworlds.harness.training.credit import group_advantages
from personaworlds.studies.learning.rollouts import Group
from personaworlds.transforms.arrays import BoolArray, FloatArray
from personaworlds.transforms.topics.embedder import Vectors

# The paper's: the failure rate above which a dimension is on for a user, and the share of users that promotes a check.
ACTIVE_FAILURE_RATE = 0.3
PROMOTED_SHARE = 0.4
# In standard errors: how much more often failures must break a check than successes, for one user and over all users.
USER_EVIDENCE = 1.0
SHARED_EVIDENCE = 2.0
# What a check adds to the teacher's logit of each operation that meets it.
TEACHER_BIAS = 1.0

ADD, UPDATE, DELETE, NOTHING = Operation
Columns = Mapping[str, np.ndarray]


class Check(NamedTuple):
    dimension: str
    text: str
    applies: Callable[[Columns], np.ndarray]
    operations: tuple[Operation, ...]
    """Those that meet it."""


def _message(f: Columns) -> np.ndarray:
    return f["message"] > 0


def _signal(f: Columns) -> np.ndarray:
    return (f["signals"] > 0) & ~_message(f)


def _new(f: Columns) -> np.ndarray:
    return f["same_subject"] == 0


def _nearest(f: Columns, feature: str) -> np.ndarray:
    """Whether the memory has an entry on the piece's subject, and that entry has the feature."""
    return ~_new(f) & (f[f"nearest_{feature}"] >= 0.5)


def _detailed(f: Columns) -> np.ndarray:
    return f["number"] + f["name"] > 0


# The candidates are model-written, and some contradict others: trajectories decide which hold. A feature of counts is
# a half at 2.
CHECKS = (
    Check("completeness", "add a new message", lambda f: _message(f) & _new(f), (ADD,)),
    Check("completeness", "add a message with a number or a name", _detailed, (ADD,)),
    Check("completeness", "add a new like", lambda f: _signal(f) & _new(f) & (f["liked"] >= 0.5), (ADD,)),
    Check("completeness", "add a new dislike", lambda f: _signal(f) & _new(f) & (f["disliked"] >= 0.5), (ADD,)),
    Check("timeliness", "update a like that is confirmed", lambda f: (f["agrees"] > 0) & (f["liked"] > 0), (UPDATE,)),
    Check("timeliness", "update a message that is followed up", lambda f: _message(f) & ~_new(f), (UPDATE,)),
    Check("timeliness", "replace or delete an old entry", lambda f: _nearest(f, "age"), (UPDATE, DELETE)),
    Check("consistency", "update or delete what is contradicted", lambda f: f["contradicts"] > 0, (UPDATE, DELETE)),
    Check("consistency", "leave stored messages alone", lambda f: _nearest(f, "message"), (ADD, NOTHING)),
    Check("consistency", "delete no stored like", lambda f: _nearest(f, "liked"), (ADD, UPDATE, NOTHING)),
    Check("conciseness", "add no second entry on a subject", lambda f: _signal(f) & ~_new(f), (UPDATE, NOTHING)),
    Check("conciseness", "add no single signal", lambda f: _signal(f) & (f["signals"] < 0.5), (UPDATE, NOTHING)),
    Check("conciseness", "add no message without details", lambda f: _message(f) & ~_detailed(f), (NOTHING,)),
    Check("relevance", "ignore what drew no reaction", lambda f: f["no_signal"] > 0, (NOTHING,)),
    Check("relevance", "ignore a new dislike", lambda f: _signal(f) & _new(f) & (f["disliked"] > 0), (NOTHING,)),
    Check("relevance", "ignore signals", _signal, (NOTHING,)),
    Check("relevance", "ignore messages", _message, (NOTHING,)),
)
MEETS = np.array([[operation in check.operations for operation in Operation] for check in CHECKS])
SAME_DIMENSION = np.array([[one.dimension == other.dimension for other in CHECKS] for one in CHECKS])


def applicable(features: Vectors) -> BoolArray:
    """Whether each check, on the first axis, applies to each decision."""
    columns = dict(zip(FEATURES, np.ascontiguousarray(np.moveaxis(features, -1, 0)), strict=True))
    return np.array([check.applies(columns) for check in CHECKS])


def teacher_bias(rubric: BoolArray, applies: BoolArray) -> Vectors:
    """What having a rubric in view adds to the logits of each decision."""
    return np.tensordot(applies[rubric].astype(np.float32), MEETS[rubric] * np.float32(TEACHER_BIAS), (0, 0))


@dataclass
class Rubrics:
    """A rubric is a mask over `CHECKS`: the shared layer, and a user's own remainder."""

    personal: bool = True
    """Whether users have a layer of their own. Their checks are found either way, to be promoted."""
    shared: BoolArray = field(default_factory=lambda: np.zeros(len(CHECKS), bool))
    found: dict[str, BoolArray] = field(default_factory=dict)
    _evidence: dict[str, list[FloatArray]] = field(default_factory=lambda: defaultdict(list))
    """By user, for each group so far: in standard errors, how much more often its failures broke each check."""
    _failure_rates: dict[str, FloatArray] = field(default_factory=dict)

    def of(self, user_id: str) -> BoolArray:
        return self.shared | self.found[user_id] if self.personal and user_id in self.found else self.shared

    def compare(self, group: Group, applies: BoolArray) -> None:
        """Notes how a group's failures, which are its trajectories below the mean, differ from its successes."""
        advantage = group_advantages(group.rewards)
        if not (failed := advantage < 0).any():
            return
        chances, broken = applies.sum(axis=2), (applies & ~MEETS[:, group.operations]).sum(axis=2)
        mean_rates = broken.sum(axis=1, keepdims=True) / np.maximum(chances.sum(axis=1, keepdims=True), 1)
        excess = broken - mean_rates * chances
        correlation = group_advantages(excess) @ -advantage / len(advantage)
        user_id = group.episode.user_id
        self._evidence[user_id].append(correlation * np.sqrt(len(advantage) - 1))
        by_dimension = [SAME_DIMENSION @ counts[:, failed].sum(axis=1) for counts in (broken, chances)]
        self._failure_rates[user_id] = by_dimension[0] / np.maximum(by_dimension[1], 1)

    def refine(self) -> None:
        """Revises both layers from every comparison so far."""
        if not self._evidence:
            return
        evidence = {user_id: _combined(own) for user_id, own in self._evidence.items()}
        self.found = {
            user_id: (self._failure_rates[user_id] > ACTIVE_FAILURE_RATE) & (own > USER_EVIDENCE)
            for user_id, own in evidence.items()
        }
        promoted = np.mean(list(self.found.values()), axis=0) >= PROMOTED_SHARE
        self.shared = (_combined(list(evidence.values())) > SHARED_EVIDENCE) | promoted


def _combined(z_scores: list[FloatArray]) -> FloatArray:
    """Stouffer's method."""
    return np.asarray(np.sum(z_scores, axis=0) / np.sqrt(len(z_scores)))
