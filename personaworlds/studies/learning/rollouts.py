"""Runs a policy through many prepared episodes at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from personaworlds.harness.memories.learned.features import FEATURES, PIECE_FEATURES
from personaworlds.harness.memories.learned.slots import Operation, Slots, logits
from personaworlds.studies.learning.episodes import PreparedEpisode
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray
from personaworlds.transforms.topics.embedder import Vectors


@dataclass(frozen=True)
class Group:
    """Some trajectories through one episode. Each array has a row for each."""

    episode: PreparedEpisode
    features: Vectors
    operations: IntArray
    scores: FloatArray
    """Of each task."""

    @property
    def rewards(self) -> FloatArray:
        return np.asarray(self.scores.mean(axis=1))


def roll_out(
    weights: Vectors, episodes: Sequence[PreparedEpisode], budget: int, size: int = 1, draw: int | None = None
) -> list[Group]:
    """A group of `size` trajectories for each episode, the longest first.

    Operations are sampled, with the randomness that `draw` names. Without it they are the likeliest.
    """
    episodes = sorted(episodes, key=len, reverse=True)
    lengths, longest, n_own = (
        np.repeat([len(episode) for episode in episodes], size),
        len(episodes[0]),
        len(PIECE_FEATURES),
    )
    features = np.zeros((longest, len(lengths), len(FEATURES)), np.float32)
    contents = np.zeros((longest, len(lengths), 3), np.float32)
    noise = np.zeros((longest, len(lengths), len(Operation)), np.float32)
    due = defaultdict(list)
    for place, episode in enumerate(episodes):
        own = np.s_[: len(episode), place * size : (place + 1) * size]
        features[own][..., :n_own], contents[own] = episode.features[:, None], episode.contents[:, None]
        if draw is not None:
            noise[own] = _gumbel(draw, place, noise[own].shape)
        for task in episode.tasks:
            due[task.after].append((place, task))

    cosines = np.concatenate([episode.cosines.ravel() for episode in episodes])
    starts = np.repeat(np.cumsum([0, *(len(episode) ** 2 for episode in episodes[:-1])]), size)
    slots, operations = Slots(len(lengths), max(min(budget, longest), 1)), np.zeros((longest, len(lengths)), np.int64)
    scores: list[list[list[float]]] = [[] for _ in episodes]
    for number in range(longest + 1):
        for place, task in due.get(number, ()):
            rows = slice(place * size, (place + 1) * size)
            held = slots.contents[rows]
            scores[place].append(task.scores(slots.piece[rows], held[..., 0] - held[..., 1]))
        if live := np.count_nonzero(lengths > number):
            new, row_starts = contents[number, :live], starts[:live] + number * lengths[:live]
            nearest = slots.nearest(number, new, cosines[row_starts[:, None] + slots.piece[:live]])
            features[number, :live, n_own:] = nearest.features
            operations[number, :live] = (logits(features[number, :live], weights) + noise[number, :live]).argmax(axis=1)
            slots.apply(number, new, operations[number, :live], nearest.slot)

    groups = []
    for place, episode in enumerate(episodes):
        own = np.s_[: len(episode), place * size : (place + 1) * size]
        groups.append(
            Group(episode, features[own].swapaxes(0, 1).copy(), operations[own].T.copy(), np.array(scores[place]).T)
        )
    return groups


def _gumbel(draw: int, place: int, shape: tuple[int, ...]) -> np.ndarray:
    """Noise such that the largest of logits plus noise is a sample of their softmax."""
    uniform = keyed_random.uniform("operation", draw, place, np.arange(np.prod(shape))).reshape(shape)
    return np.asarray(-np.log(-np.log(np.maximum(uniform, 1e-300))))
