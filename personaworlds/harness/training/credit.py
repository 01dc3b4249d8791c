"""The credit rule of Personalized Memory Rubrics (arXiv 2611.14017), for tokens and for operations alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from personaworlds.transforms.arrays import FloatArray

# The paper's settings.
ENDORSEMENT_SCALE = 2.0
WEIGHT_CLIP = 0.28
STRENGTH = 0.5
TINY = 1e-6


def advantages(
    rewards: ArrayLike,
    student: Sequence[ArrayLike],
    teacher: Sequence[ArrayLike] | None = None,
    *,
    strength: float = STRENGTH,
    successes_only: bool = True,
    weight: bool = True,
    direction: bool = True,
    novelty: bool = True,
) -> list[FloatArray]:
    """The advantage of each decision of each trajectory in one group. Without a teacher it is plain GRPO's.

    `rewards` has a number per trajectory. `student` and `teacher` have, per trajectory, the log-probability of each
    sampled decision. Each keyword that is set to False takes that part out of the rule; without `weight`, only the
    sign of an endorsement counts.
    """
    rewards = _finite(rewards, "rewards")
    students = [_finite(own, "each trajectory of student") for own in student]
    teachers = students if teacher is None else [_finite(own, "each trajectory of teacher") for own in teacher]
    if not 0 < len(rewards) == len(students) or [*map(len, students)] != [*map(len, teachers)]:
        raise ValueError("Give a reward for each trajectory, and student and teacher the same decisions.")
    if not 0 <= strength <= 1:
        raise ValueError(f"strength is {strength}. Give a number from 0 to 1.")

    credit = []
    for advantage, own, taught in zip(group_advantages(rewards), students, teachers, strict=True):
        if teacher is None or not len(own) or (successes_only and advantage <= 0):
            credit.append(np.full(len(own), advantage))
            continue
        d = ENDORSEMENT_SCALE * (taught - own)
        # Beyond 1 the clip holds anyway, and exp would overflow.
        w = np.exp(d.clip(max=1)).clip(1 - WEIGHT_CLIP, 1 + WEIGHT_CLIP) if weight else 1 + WEIGHT_CLIP * np.sign(d)
        g = np.sign(advantage) * d > 0 if direction else 1
        m = (1 + np.tanh(_standardized(-own) / 2)) / 2 if novelty else 1  # The sigmoid.
        credit.append(advantage * (1 + strength * g * m * (w - 1)))
    return credit


def group_advantages(rewards: FloatArray) -> FloatArray:
    """GRPO's advantage of each trajectory, with a group on the last axis. Equal rewards give exactly 0."""
    return _standardized(rewards - rewards[..., :1])


def _standardized(values: FloatArray) -> FloatArray:
    return np.asarray((values - values.mean(-1, keepdims=True)) / (values.std(-1, keepdims=True) + TINY))


def _finite(values: ArrayLike, name: str) -> FloatArray:
    array = np.asarray(values, np.float64)
    if array.ndim != 1 or not np.isfinite(array).all():
        raise ValueError(f"{name} must be a flat list of finite numbers.")
    return array
