"""The record of an answer, made from what an agent returns or from a line of an `--answers` file."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from personaworlds.harness.history import Row
from personaworlds.schemas.errors import InputError

EXAMPLE = '{"task_id": "...", "choice": 2}'
ANSWER_FIELDS = ("choice", "ranking", "text", "cites", "calls")
TOKEN_FIELDS = ("prompt_tokens", "reply_tokens")
USAGE_FIELDS = (*TOKEN_FIELDS, "truncated_prompts")
CUT_PROMPTS = "cut_prompts"
COUNT_FIELDS = (*USAGE_FIELDS, CUT_PROMPTS)


def parse_answers(text: str, file: str, task_ids: Collection[str]) -> dict[str, Row]:
    """Returns the answers by task id. A line with no valid task id raises; a bad answer is only that task's error."""
    records: dict[str, Row] = {}
    line_numbers: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        location = f"{file}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{location}: this is not JSON. Write one answer a line, such as {EXAMPLE}.") from None
        if not isinstance(record, dict) or not isinstance(task_id := record.get("task_id"), str):
            raise InputError(f"{location}: expected an object with a task_id in quotes, such as {EXAMPLE}.")
        if task_id not in task_ids:
            raise InputError(f"{location}: this release has no such task_id. Name the version that was answered.")
        if task_id in records:
            raise InputError(f"{location}: line {line_numbers[task_id]} already answers this task. Keep one of them.")
        records[task_id], line_numbers[task_id] = record, number
    if not records:
        raise InputError(f"{file} holds no answers. Write one a line, such as {EXAMPLE}.")
    return records


def normalize_answer(answer: Any) -> Row:
    """Returns an answer's known fields, passed through JSON so that a resumed run scores like an unbroken one."""
    if not isinstance(answer, Mapping):
        return {"error": f"answer returned {type(answer).__name__}; it should return a dict such as {{'choice': 0}}."}
    fields = {name: answer[name] for name in (*ANSWER_FIELDS, *TOKEN_FIELDS) if name in answer}
    return dict(json.loads(json.dumps(fields, default=lambda x: x.tolist() if hasattr(x, "tolist") else list(x))))


def reported_tokens(record: Row, name: str) -> int:
    """The count under one of `COUNT_FIELDS`, or 0 if it is missing or invalid."""
    count = record.get(name)
    return count if isinstance(count, int) and 0 <= count < 2**48 else 0
