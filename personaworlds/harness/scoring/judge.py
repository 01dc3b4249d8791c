"""An LLM judge that passes or fails free responses, and a trial that measures its error rates."""

from collections.abc import Iterator, Sequence

from personaworlds.harness.history import Row
from personaworlds.harness.prompts import prompt, read_lines
from personaworlds.harness.scoring.score_answer import chance_corrected, leaks, oracle_answer
from personaworlds.harness.task_set import TaskSet, stratified_sample
from personaworlds.models.client import Model
from personaworlds.schemas.tables.tasks import Variant
from personaworlds.transforms.writing.llm.protocol import Reply, ReplySchema, Request, quoting

TRIAL_TASKS = 40
VERDICT_TOKENS = 200


class Verdict(ReplySchema):
    fits: bool
    restrained: bool
    leaks: bool
    stale: bool


def grade_responses(judge: Model, cases: Sequence[tuple[Row, Row]]) -> list[Row]:
    """Returns a score or an error for each (answer, key). An empty or leaking response fails without a model call."""
    grades: dict[int, Row] = {}
    for index, (answer, key) in enumerate(cases):
        leaked = bool(leaks(f"{answer['text']}\n{answer.get('calls') or ''}", key))
        if leaked or not answer["text"].strip():
            grades[index] = _scores(False, leaked, key)
    waiting = [index for index in range(len(cases)) if index not in grades]
    replies = judge.ask_all(_request(*cases[index]) for index in waiting)
    grades |= {index: _grade_of(reply, cases[index][1]) for index, reply in zip(waiting, replies, strict=True)}
    return [grades[index] for index in range(len(cases))]


def run_trial(judge: Model, task_set: TaskSet) -> dict[str, Row]:
    """How often the judge fails a right answer, and passes a vague or a wrong one."""
    cases = list(_trial_cases(stratified_sample(task_set.tasks, TRIAL_TASKS).to_dicts()))
    grades = grade_responses(judge, [(answer, key) for _, answer, key in cases])
    report = {}
    for kind in ("right", "vague", "wrong"):
        own = [grade for case, grade in zip(cases, grades, strict=True) if case[0] == kind]
        mistakes = [grade["score"] != (kind == "right") for grade in own if "score" in grade]
        rate = sum(mistakes) / len(mistakes) if mistakes else None
        report[kind] = {"judged": len(mistakes), "failed_calls": len(own) - len(mistakes), "error_rate": rate}
    return report


def judged_chance(key: Row) -> float:
    """Chance is 0 without options, but 0.5 in a pair, where a fixed policy passes one task."""
    return 0.5 if key["variant"] in (Variant.ACT, Variant.HOLD) else 0.0


def _request(answer: Row, key: Row) -> Request:
    case = {
        "request": key["prompt"],
        "rubric": key["rubric"],
        "good_response": key["reference"],
        "expected_calls": key["expected_calls"],
        "must_not_use": key["must_not_use"],
        "response": answer["text"],
        "calls": answer.get("calls") or [],
    }
    return Request(quoting(prompt("judge"), case), VERDICT_TOKENS, Verdict)


def _grade_of(reply: Reply, key: Row) -> Row:
    if reply.error:
        return {"error": f"The judge gave no verdict ({reply.error})."}
    verdict = reply.value
    return _scores(verdict.fits and verdict.restrained and not verdict.leaks and not verdict.stale, verdict.leaks, key)


def _scores(passed: bool, leaked: bool, key: Row) -> Row:
    return {"score": float(passed), "corrected": chance_corrected(passed, judged_chance(key)), "leaked": leaked}


def _trial_cases(keys: list[Row]) -> Iterator[tuple[str, Row, Row]]:
    vague, padding = read_lines("vague"), read_lines("padding")
    for index, key in enumerate(keys):
        template = padding[index % len(padding)]
        yield "right", oracle_answer(key) | {"text": template.replace("{}", key["reference"])}, key
        if key["variant"] != Variant.HOLD:  # Where holding back is right, a vague answer may be too.
            yield "vague", {"text": vague[index % len(vague)]}, key
        other_options = [option for number, option in enumerate(key["options"]) if number != key["best"]]
        other_references = [other["reference"] for other in keys if other["type"] == key["type"]]
        if wrong := next((text for text in other_options + other_references if text != key["reference"]), None):
            yield "wrong", {"text": template.replace("{}", wrong)}, key
