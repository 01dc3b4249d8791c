"""The public way to score one answer, for a program that runs its own loop."""

import math
from collections.abc import Mapping
from typing import Any

from personaworlds.harness.answers import normalize_answer
from personaworlds.harness.scoring.score_answer import InvalidAnswer, score_answer
from personaworlds.schemas.tables.tasks import ANSWERS

DEFAULTS = {column.name: column.default for column in ANSWERS.columns}
# Every release has had these.
REQUIRED = ("shape", "best", "gains", "chance", "evidence_seqs", "must_say", "must_not_use", "expected_calls")


def score(question: Mapping[str, Any], answer: Mapping[str, Any]) -> dict[str, Any]:
    """Scores an answer as `personaworlds eval` does. `question` is a row of `questions` joined with `answers`.

    Returns `score`, `corrected`, `precision`, `recall`, `leaked` and `written`, as in `results.parquet`.
    Raises `ValueError` if the answer does not fit the task, and `TypeError` if `question` lacks its key.
    """
    if missing := [name for name in REQUIRED if name not in question]:
        raise TypeError(
            f"The question has no {missing[0]!r}. Give a row of `questions` joined with `answers` on task_id, as a "
            "dict: the question that an agent sees holds no key."
        )
    record = normalize_answer(answer)
    if "error" in record:
        raise InvalidAnswer(record["error"])
    key = DEFAULTS | {name: _plain(value) for name, value in question.items()}
    return dict(vars(score_answer(record, key)))


def _plain(value: Any) -> Any:
    """A row from pandas has arrays for lists, and NaN for null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and math.isnan(value) else value
