"""The environment's episodes with every embedding and feature worked out once, so that a trajectory is cheap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from personaworlds.harness.agents.entry_reader import choose, nearest_entries, subjects, support
from personaworlds.harness.history import Row
from personaworlds.harness.memories.learned.features import piece_features
from personaworlds.harness.memories.learned.pieces import Piece, event_text, pieces_of
from personaworlds.harness.memories.learned.slots import piece_contents
from personaworlds.harness.memories.learned.vectors import TextVectors, similarities
from personaworlds.harness.scoring.score_answer import score_answer
from personaworlds.harness.training.environment import Step, holds_value
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms.arrays import BoolArray, IntArray
from personaworlds.transforms.topics.embedder import Vectors

# A longer history starts this many pieces before its last question, as its cosines take the square of that in room.
MAX_PIECES = 2000


@dataclass(frozen=True)
class PreparedTask:
    task: Row
    after: int
    """How many pieces precede it."""
    cosines: np.ndarray
    """Of each of its subjects with each piece. An empty slot, -1, finds a last column that is below them all."""
    holds: BoolArray | None
    """For a question of recall: whether each piece has its value, and then False for an empty slot."""

    def since(self, start: int) -> "PreparedTask":
        """The task, for a history that begins at that piece."""
        holds = None if self.holds is None else self.holds[start:]
        return replace(self, after=self.after - start, cosines=self.cosines[:, start:], holds=holds)

    def scores(self, pieces: IntArray, stances: Vectors) -> list[float]:
        """What the reader scores with each of several memories, given as the piece and the stance in each slot."""
        if self.holds is not None:
            pieces = np.sort(pieces)
            found = np.take_along_axis(pieces, nearest_entries(self.cosines[0][pieces]), axis=1)
            return list(self.holds[found].any(axis=1).astype(float).tolist())
        supports = support(self.cosines[:, pieces], stances).T.tolist()
        return [score_answer(choose(self.task, own), self.task).corrected for own in supports]


@dataclass(frozen=True)
class PreparedEpisode:
    user_id: str
    features: Vectors
    contents: Vectors
    cosines: np.ndarray
    """Of each piece with each."""
    tasks: list[PreparedTask]
    is_evidence: BoolArray
    """Whether an answer key cites each piece. It serves to check rubrics, and never to train."""

    def __len__(self) -> int:
        return len(self.features)

    @property
    def is_recall(self) -> BoolArray:
        return np.array([task.holds is not None for task in self.tasks])

    def windows(self, length: int) -> Iterator["PreparedEpisode"]:
        """Overlapping stretches of up to `length` pieces, as episodes of their own, each task in one of them.

        A task comes after at least half a window of history, or after all that there is.
        """
        tasks = [task for task in self.tasks if task.after]
        while tasks:
            end = tasks[-1].after
            start = max(end - length, 0)
            own = [task.since(start) for task in tasks if not start or task.after > end - length // 2]
            tasks, span = tasks[: -len(own)], slice(start, end)
            cosines = self.cosines[span, span].copy()
            yield PreparedEpisode(
                self.user_id, self.features[span], self.contents[span], cosines, own, self.is_evidence[span]
            )


def prepare(user_id: str, steps: list[Step], embed: TextVectors) -> PreparedEpisode:
    asked = [subject for step in steps for task in step.tasks for subject in subjects(task)]
    embed([*asked, *(event_text(event) for step in steps for event in step.events)])  # One call fills the cache.
    pieces: list[Piece] = []
    due: list[tuple[Row, int]] = []
    for step in steps:
        pieces += pieces_of(step.events, embed)
        due += [(task, len(pieces)) for task in step.tasks]
    skipped = max(len(pieces) - MAX_PIECES, 0)
    pieces = pieces[skipped:]
    vectors = embed([piece.text for piece in pieces])
    tasks = [_prepare_task(task, after - skipped, pieces, vectors, embed) for task, after in due if after >= skipped]
    cited = {seq for task in tasks for seq in task.task["evidence_seqs"]}
    is_evidence = np.array([not cited.isdisjoint(piece.seqs) for piece in pieces], bool)
    features, cosines = piece_features(pieces, vectors), similarities(vectors, vectors)
    return PreparedEpisode(user_id, features, piece_contents(pieces), cosines, tasks, is_evidence)


def _prepare_task(task: Row, after: int, pieces: list[Piece], vectors: Vectors, embed: TextVectors) -> PreparedTask:
    cosines = np.pad(similarities(embed(subjects(task)), vectors[:after]), ((0, 0), (0, 1)), constant_values=-2)
    if task["shape"] != Shape.RESPOND:
        return PreparedTask(task, after, cosines, None)
    return PreparedTask(task, after, cosines, np.array([*(holds_value(p.text, task) for p in pieces[:after]), False]))
