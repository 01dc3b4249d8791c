"""Scores a run's answers. The results have a row per task, with its score or the reason why it has none."""

from collections.abc import Mapping
from enum import StrEnum

import polars as pl

from personaworlds.harness.answers import COUNT_FIELDS, reported_tokens
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.judge import grade_responses, judged_chance
from personaworlds.harness.scoring.retrieval import RECALL_AT, recall_at_k, valid_evidence
from personaworlds.harness.scoring.score_answer import InvalidAnswer, chance_corrected, citation_scores, score_answer
from personaworlds.harness.task_set import TaskSet
from personaworlds.models.client import Model
from personaworlds.schemas.tables.tasks import Shape


class TaskStatus(StrEnum):
    SCORED = "scored"
    RETRIEVED = "retrieved"
    ERROR = "error"
    UNANSWERED = "unanswered"


TASK_COLUMNS = ("task_id", "user_id", "family", "type", "shape", "pair_id", "variant", "n_platforms", "type_tasks")
OUTCOME = pl.Schema(
    {"status": pl.String, "error": pl.String}
    | dict.fromkeys(("score", "corrected", "precision", "recall", "written", "seconds"), pl.Float64)
    | {"leaked": pl.Boolean}
    | dict.fromkeys(COUNT_FIELDS, pl.Int64)
    | dict.fromkeys(("counted", *RECALL_AT), pl.Float64)
)
MAX_ERROR_CHARACTERS = 500


def score_tasks(task_set: TaskSet, records: Mapping[str, Row], judge: Model | None = None) -> pl.DataFrame:
    keys = task_set.tasks.to_dicts()
    outcomes = [_outcome(records.get(key["task_id"]), key, is_judged=judge is not None) for key in keys]
    if judge:
        waiting = [index for index, outcome in enumerate(outcomes) if outcome["status"] == TaskStatus.SCORED]
        grades = grade_responses(judge, [(records[keys[index]["task_id"]], keys[index]) for index in waiting])
        for index, grade in zip(waiting, grades, strict=True):
            outcomes[index] |= grade | ({"status": TaskStatus.ERROR.value} if "error" in grade else {})
    for outcome, key in zip(outcomes, keys, strict=True):
        outcome["counted"] = outcome.get("corrected", missing_score(key, is_judged=judge is not None))
    if any(record.get("cites") is not None for record in records.values()):
        valid = valid_evidence(task_set)
        for outcome, key in zip(outcomes, keys, strict=True):
            cites = outcome.get("cites") or ()
            outcome |= {name: recall_at_k(cites, valid[key["task_id"]], k) for name, k in RECALL_AT.items()}
    return task_set.tasks.select(TASK_COLUMNS).hstack(pl.from_dicts(outcomes, OUTCOME))


def missing_score(key: Row, is_judged: bool) -> float:
    """The corrected score that a task without one counts as, so that giving no answer never pays.

    With options it is a guess's. An open answer cannot be guessed, so there it is a wrong answer's.
    """
    if is_judged:
        return chance_corrected(0, judged_chance(key))
    return chance_corrected(0, key["chance"]) if key["shape"] == Shape.RESPOND else 0.0


def _outcome(record: Row | None, key: Row, is_judged: bool) -> Row:
    if record is None:
        return {"status": TaskStatus.UNANSWERED.value}
    seconds = record.get("seconds")
    cost = {name: reported_tokens(record, name) for name in COUNT_FIELDS}
    try:
        scores = _score(record, key, is_judged) | {"cites": record.get("cites")}
    except InvalidAnswer as error:
        reason = str(error)[:MAX_ERROR_CHARACTERS].encode(errors="replace").decode()
        scores = {"status": TaskStatus.ERROR.value, "error": reason}
    return scores | cost | {"seconds": seconds if type(seconds) in (int, float) else None}


def _score(record: Row, key: Row, is_judged: bool) -> Row:
    if record.get("error"):
        raise InvalidAnswer(record["error"])
    precision, recall = citation_scores(record.get("cites"), key)
    cited = {"precision": precision, "recall": recall}
    if record.get("cites") is not None and all(record.get(name) is None for name in ("choice", "ranking", "text")):
        return {"status": TaskStatus.RETRIEVED.value} | cited
    if not is_judged:
        return {"status": TaskStatus.SCORED.value} | vars(score_answer(record, key))
    if not isinstance(record.get("text"), str):
        raise InvalidAnswer("the free-response form needs a text.")
    return {"status": TaskStatus.SCORED.value} | cited
