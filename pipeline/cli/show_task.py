"""One task of a run in words: the question, the answer, the key and the evidence."""

import json
from collections.abc import Iterable

import polars as pl

from personaworlds.console import one_line
from personaworlds.harness.answers import ANSWER_FIELDS
from personaworlds.harness.history import Row, event_line
from personaworlds.harness.scoring.results import TaskStatus
from personaworlds.harness.task_set import CLOSED
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms.event_text import MINUTE

MEASURES = ("score", "corrected", "recall_at_10", "precision", "recall", "written")
OPEN_KEY_FIELDS = (
    "reference",
    "must_say",
    "accepted",
    "rivals",
    "must_not_use",
    "spare_words",
    "expected_calls",
    "rubric",
)
OTHER_CITES_SHOWN = 5


def task_lines(key: Row, result: Row, record: Row | None, timeline: pl.DataFrame, form: str) -> list[str]:
    options = key["options"] if form == CLOSED else []
    events = timeline.filter(pl.col("ts") < key["asked_at"])
    cites = (record.get("cites") or []) if record and result["status"] != TaskStatus.ERROR else []
    other_cites = [seq for seq in dict.fromkeys(cites) if seq not in key["evidence_seqs"]]
    sections = {
        "Prompt": key["prompt"].splitlines(),
        "Options": [f"{number}. {option}" for number, option in enumerate(options)],
        "Answer": _answer_lines(result, record),
        "Key": _key_lines(key, has_options=bool(options)),
        "Result": [_outcome(result)],
        "Evidence": _event_lines(events, key["evidence_seqs"]) or ["none"],
        f"Other events cited, of {len(other_cites):,}": _event_lines(events, other_cites[:OTHER_CITES_SHOWN]),
    }
    lines = [f"Task {key['task_id']}: {key['type']}, for user {key['user_id']} at {key['asked_at']:{MINUTE}} UTC"]
    for title, section in sections.items():
        lines += [f"  {title}", *(f"    {line}" for line in section)] if section else []
    # An answer may hold half of a surrogate pair, which cannot be printed.
    return [one_line(line).encode(errors="replace").decode() for line in lines]


def _answer_lines(result: Row, record: Row | None) -> list[str]:
    if record is None:
        return ["none" if result["status"] == TaskStatus.UNANSWERED else "not kept in this run's folder"]
    return _field_lines(record, ANSWER_FIELDS) or ["none"]


def _key_lines(key: Row, has_options: bool) -> list[str]:
    if not has_options:
        return _field_lines(key, OPEN_KEY_FIELDS)
    if key["shape"] == Shape.RANK:
        best_first = sorted(enumerate(key["gains"]), key=lambda option: -option[1])
        return ["ranking: " + ", ".join(f"{number} (gain {gain:g})" for number, gain in best_first)]
    return [f"choice: {key['best']}"]


def _field_lines(row: Row, names: Iterable[str]) -> list[str]:
    return [f"{name}: {json.dumps(row[name], ensure_ascii=False)}" for name in names if row.get(name) not in (None, [])]


def _outcome(result: Row) -> str:
    if result["error"]:
        return f"error: {result['error']}"
    measures = [f"{name} {result[name]:z.2f}" for name in MEASURES if result[name] is not None]
    return ", ".join([result["status"], *measures, *(["leaked"] if result["leaked"] else [])])


def _event_lines(events: pl.DataFrame, seqs: list[int]) -> list[str]:
    found = {event["seq"]: event_line(event) for event in events.iter_rows(named=True) if event["seq"] in seqs}
    return [found.get(seq, f"#{seq} is no event before the question") for seq in seqs]
