"""Tasks as instances of LongMemEval (https://github.com/xiaowu0162/LongMemEval), in their free-response form."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape

Row = dict[str, Any]

# The format has only words for an answer: no ranking, and no call of a tool.
FITS_THE_FORMAT = (pl.col("shape") != Shape.RANK.value) & (pl.col("expected_calls").list.len() == 0)
# Its judge fails on a type other than its own six. The types that are not listed get one from their key.
QUESTION_TYPES = {
    **dict.fromkeys(("reversal", "short_term_intent", "corrected_fact"), "knowledge-update"),
    **dict.fromkeys(("event_order", "event_date"), "temporal-reasoning"),
    "false_memory": "single-session-assistant",
}
# Not `%a`, which follows the locale.
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def instances(lines: Iterable[str], tasks: pl.DataFrame) -> Iterator[Row]:
    """An instance for each of one user's tasks. `lines` is their history, as `jsonl_lines` gives it."""
    turns = [turn | {"ts": datetime.fromisoformat(turn["timestamp"])} for turn in map(json.loads, lines)]
    for task in tasks.iter_rows(named=True):
        sessions = defaultdict(list)
        for turn in turns:
            if turn["ts"] < task["asked_at"]:
                sessions[turn["session"]].append(turn)
        yield _instance(task, sessions)


def _instance(task: Row, sessions: dict[int, list[Row]]) -> Row:
    evidence = set(task["evidence_seqs"])
    answering = [number for number, turns in sessions.items() if any(turn["seq"] in evidence for turn in turns)]
    # Its retrieval code knows a session of evidence by "answer" in the id, and needs `has_answer` on each turn of one.
    ids = {number: f"{'answer_' * (number in answering)}{task['user_id']}_{number}" for number in sessions}
    # A proactive task without evidence is one where nothing is amiss, not one that cannot be answered.
    abstains = not evidence and task["family"] != Family.PROACTIVE
    is_factual = not abstains and bool(task["must_say"] or task["shape"] == Shape.RESPOND)
    by_key = "multi-session" if len(answering) > 1 else "single-session-user"
    by_key = by_key if is_factual or abstains else "single-session-preference"
    return {
        "question_id": task["task_id"] + "_abs" * abstains,
        "question_type": QUESTION_TYPES.get(task["type"], by_key),
        "question": task["prompt"],
        "answer": task["reference"] if is_factual else f"{task['rubric']} For example: {task['reference']}",
        "question_date": _date(task["asked_at"]),
        "haystack_session_ids": list(ids.values()),
        "haystack_dates": [_date(turns[0]["ts"]) for turns in sessions.values()],
        "haystack_sessions": [
            [_turn(turn, evidence if number in answering else None) for turn in turns]
            for number, turns in sessions.items()
        ],
        "answer_session_ids": [ids[number] for number in answering],
        "task_type": task["type"],
    }


def _turn(turn: Row, evidence: set[int] | None) -> Row:
    label = {"has_answer": turn["seq"] in evidence} if evidence else {}
    return {"role": turn["role"], "content": turn["content"], **label}


def _date(time: datetime) -> str:
    return f"{time:%Y/%m/%d} ({WEEKDAYS[time.weekday()]}) {time:%H:%M}"
