"""Trains a policy by GRPO, with or without rubrics."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.slots import Operation, logits
from personaworlds.harness.training.credit import STRENGTH, advantages, group_advantages
from personaworlds.studies.learning.episodes import PreparedEpisode
from personaworlds.studies.learning.rollouts import Group, roll_out
from personaworlds.studies.learning.rubrics import Rubrics, applicable, teacher_bias
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import BoolArray, FloatArray
from personaworlds.transforms.topics.embedder import Vectors

# The paper's.
ROUNDS = 8
GROUP_SIZE = 8
# Chosen for plain GRPO, on validation users.
STEPS_PER_ROUND = 16
STEP_SIZE = 0.7
DAMPING = 0.05
# Training cuts histories into windows of this many pieces for each entry of the budget. In a whole history, most
# decisions are long forgotten by the time of a question, and only add noise to its reward.
WINDOW_PER_ENTRY = 8
INITIAL_WEIGHT = 0.01
# How much of the earlier gradients' size is kept at each step.
SIZE_DECAY = 0.9


@dataclass(frozen=True)
class Method:
    rubrics: bool = True
    personal: bool = True
    gates: Mapping[str, bool] = field(default_factory=dict)
    """Keywords of `advantages`."""


class Round(NamedTuple):
    weights: Vectors
    """The mean over its steps, which is steadier than the last."""
    shared: BoolArray
    found: Mapping[str, BoolArray]
    """By user, the checks that their own trajectories support."""
    guided: float
    """The share of its steps that used rubrics, and did not fall back to plain GRPO."""


def initial_weights(seed: int) -> Vectors:
    uniform = keyed_random.uniform("policy", seed, np.arange(len(FEATURES))[:, None], np.arange(len(Operation)))
    return (INITIAL_WEIGHT * (2 * uniform - 1)).astype(np.float32)


def training_windows(episodes: Iterable[PreparedEpisode], budget: int) -> Iterator[PreparedEpisode]:
    return (window for episode in episodes for window in episode.windows(WINDOW_PER_ENTRY * budget))


def train(episodes: Sequence[PreparedEpisode], budget: int, method: Method, seed: int) -> list[Round]:
    """Each round is one pass over the episodes, after which the rubrics are revised.

    With one seed, every method starts from the same weights and meets the same users and random numbers.
    """
    optimizer, rubrics, rounds = Optimizer(initial_weights(seed)), Rubrics(method.personal), []
    steps = min(STEPS_PER_ROUND, len(episodes))
    for number in range(ROUNDS):
        order = np.argsort(keyed_random.bits("episode order", seed, number, np.arange(len(episodes))))
        agreement, guided, visited = 0.0, 0, []
        for step, batch in enumerate(np.array_split(order, steps)):
            draw = (seed * ROUNDS + number) * steps + step
            groups = roll_out(optimizer.weights, [episodes[at] for at in batch], budget, GROUP_SIZE, draw)
            optimizer.see([group.features[0] for group in groups])
            judged = [_judge(group, optimizer.weights, rubrics, method) for group in groups if np.ptp(group.rewards)]
            agreement += sum(own.agreement for own in judged)
            guided += agreement > 0
            # The first round has no rubric yet, and the second warms up.
            strength = STRENGTH * min(number - 1 + (step + 1) / steps, 1) if agreement > 0 else 0
            optimizer.step([policy_gradient(own.group, own.student, own.credit(strength, method)) for own in judged])
            visited.append(optimizer.weights)
        rubrics.refine()
        rounds.append(Round(np.mean(visited, axis=0), rubrics.shared, rubrics.found, guided / steps))
    return rounds


def policy_gradient(group: Group, log_probabilities: Vectors, credit: FloatArray) -> FloatArray:
    """The gradient of the decisions' log-probabilities, each times its credit.

    The sum over a trajectory is divided by the root of its length, so that every user brings about the same noise.
    """
    errors = np.eye(len(Operation), dtype=np.float32)[group.operations] - np.exp(log_probabilities)
    errors *= credit[..., None]
    return np.tensordot(group.features, errors, ((0, 1), (0, 1))) / np.sqrt(len(group.episode))


class Optimizer:
    """Gradient ascent on whitened features, with steps of a steady size in the logits.

    The features are mostly positive and move together, so that a plain step mainly learns to add everything.
    """

    def __init__(self, weights: Vectors) -> None:
        self.weights, self._steps, self._size = weights, 0, 0.0
        self._moments = np.zeros((len(FEATURES), len(FEATURES)))

    def see(self, trajectories: Iterable[Vectors]) -> None:
        for features in trajectories:
            self._moments += features.T @ features / len(features)

    def step(self, gradients: list[FloatArray]) -> None:
        if not np.any(gradients):
            return
        bias, gradient = FEATURES.index("bias"), np.sum(gradients, axis=0)
        damping = np.diag(DAMPING * (np.arange(len(FEATURES)) != bias))
        direction = np.linalg.solve(self._moments / self._moments[bias, bias] + damping, gradient)
        self._steps += 1
        self._size += (1 - SIZE_DECAY) * ((direction * gradient).sum() - self._size)
        size = np.sqrt(self._size / (1 - SIZE_DECAY**self._steps))
        self.weights = (self.weights + STEP_SIZE * direction / size).astype(np.float32)


class JudgedGroup(NamedTuple):
    group: Group
    student: Vectors
    """The log-probability of every operation at every decision."""
    teacher: Vectors | None

    @property
    def agreement(self) -> float:
        """Above 0 if the trajectories' mean endorsement correlates with their advantage."""
        if self.teacher is None:
            return 0
        endorsement = _sampled(self.group, self.teacher - self.student).mean(axis=1, dtype=np.float64)
        return float(group_advantages(endorsement) @ group_advantages(self.group.rewards))

    def credit(self, strength: float, method: Method) -> FloatArray:
        student = list(_sampled(self.group, self.student))
        teacher = list(_sampled(self.group, self.teacher)) if strength and self.teacher is not None else None
        return np.array(advantages(self.group.rewards, student, teacher, strength=strength, **method.gates))


def _judge(group: Group, weights: Vectors, rubrics: Rubrics, method: Method) -> JudgedGroup:
    """Asks the teacher, if the user has a rubric. The rubrics also note the group, for their next revision."""
    student = _log_softmax(logits(group.features, weights))
    if not method.rubrics:
        return JudgedGroup(group, student, None)
    applies = applicable(group.features)
    rubrics.compare(group, applies)
    rubric = rubrics.of(group.episode.user_id)
    return JudgedGroup(group, student, _log_softmax(student + teacher_bias(rubric, applies)) if rubric.any() else None)


def _sampled(group: Group, log_probabilities: Vectors) -> np.ndarray:
    return np.take_along_axis(log_probabilities, group.operations[..., None], axis=2)[..., 0]


def _log_softmax(logits: Vectors) -> Vectors:
    # Operations go first, as numpy is slow to reduce a short last axis.
    shifted = np.ascontiguousarray(np.moveaxis(logits, -1, 0))
    shifted = shifted - shifted.max(axis=0)
    return np.moveaxis(shifted - np.log(np.exp(shifted).sum(axis=0)), 0, -1)
