"""Replays a user's history up to each question. This is the guard against hindsight."""

from collections import deque
from collections.abc import Iterator

import polars as pl

from personaworlds.harness.history import Row, VisibleHistory, load_histories
from personaworlds.reader.release import Release


def replay(history: VisibleHistory, questions: pl.DataFrame) -> Iterator[tuple[list[Row], Row]]:
    """Yields (new events, question) for one user's questions in time order. A question includes its `situation`.

    The new events are those strictly before `asked_at` that were not yielded with an earlier question.
    """
    pending = deque(history.timeline.iter_rows(named=True))
    for question in questions.sort("asked_at", "task_id").iter_rows(named=True):
        events = []
        while pending and pending[0]["ts"] < question["asked_at"]:
            events.append(pending.popleft())
        yield events, question | history.situation(question["asked_at"])


def histories_for(release: Release, questions: pl.DataFrame) -> Iterator[tuple[VisibleHistory, pl.DataFrame]]:
    """The arguments of `replay` for each user who has questions."""
    by_user = {user_id: own for (user_id,), own in questions.partition_by("user_id", as_dict=True).items()}
    if by_user:
        for history in load_histories(release, {user: own["asked_at"].to_list() for user, own in by_user.items()}):
            yield history, by_user[history.user_id]
