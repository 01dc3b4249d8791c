"""A row per task: its score, or the reason why it has none."""

from collections.abc import Mapping
from enum import StrEnum

import polars as pl

from personaworlds.harness.asking import TOKEN_FIELDS, tokens_of
from personaworlds.harness.history import Row
from personaworlds.harness.scoring.judge import Judge
from personaworlds.harness.task_set import TaskSet
from personaworlds.transforms.tasks.scoring import InvalidAnswer, citation_scores, score_answer


class Status(StrEnum):
    SCORED = "scored"
    RETRIEVED = "retrieved"
    ERROR = "error"
    UNANSWERED = "unanswered"


TASK_COLUMNS = ("task_id", "user_id", "family", "type", "shape", "pair_id", "variant", "n_platforms")
OUTCOME = pl.Schema(
    {"status": pl.String, "error": pl.String}
    | dict.fromkeys(("score", "corrected", "precision", "recall", "written", "seconds"), pl.Float64)
    | {"leaked": pl.Boolean}
    | dict.fromkeys(TOKEN_FIELDS, pl.Int64)
)
LONGEST_ERROR = 500


def results(exam: TaskSet, lines: Mapping[str, Row], judge: Judge | None = None) -> pl.DataFrame:
    keys = exam.tasks.to_dicts()
    outcomes = [_outcome(lines.get(key["task_id"]), key, is_judged=judge is not None) for key in keys]
    if judge:
        waiting = [place for place, outcome in enumerate(outcomes) if outcome["status"] == Status.SCORED]
        rulings = judge.rule([(lines[keys[place]["task_id"]], keys[place]) for place in waiting])
        for place, ruling in zip(waiting, rulings, strict=True):
            outcomes[place] |= ruling | ({"status": Status.ERROR.value} if "error" in ruling else {})
    return exam.tasks.select(TASK_COLUMNS).hstack(pl.from_dicts(outcomes, OUTCOME))


def _outcome(line: Row | None, key: Row, is_judged: bool) -> Row:
    if line is None:
        return {"status": Status.UNANSWERED.value}
    seconds = line.get("seconds")
    cost = {name: tokens_of(line, name) for name in TOKEN_FIELDS}
    try:
        marks = _marks(line, key, is_judged)
    except InvalidAnswer as error:
        reason = str(error)[:LONGEST_ERROR].encode(errors="replace").decode()
        marks = {"status": Status.ERROR.value, "error": reason}
    return marks | cost | {"seconds": seconds if type(seconds) in (int, float) else None}


def _marks(line: Row, key: Row, is_judged: bool) -> Row:
    if line.get("error"):
        raise InvalidAnswer(line["error"])
    precision, recall = citation_scores(line.get("cites"), key)
    cited = {"precision": precision, "recall": recall}
    if line.get("cites") is not None and all(line.get(name) is None for name in ("choice", "ranking", "text")):
        return {"status": Status.RETRIEVED.value} | cited
    if not is_judged:
        return {"status": Status.SCORED.value} | vars(score_answer(line, key))
    if not isinstance(line.get("text"), str):
        raise InvalidAnswer("the free-response form needs a text.")
    return {"status": Status.SCORED.value} | cited
