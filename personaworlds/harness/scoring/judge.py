"""A model that passes or fails free responses, and the trial that tells how far to trust it."""

from collections.abc import Iterator, Sequence

from personaworlds.harness.history import Row
from personaworlds.harness.prompts import lines, prompt
from personaworlds.harness.task_set import TaskSet, spread
from personaworlds.models.client import Model
from personaworlds.schemas.tables.tasks import Variant
from personaworlds.transforms.tasks.scoring import corrected, leaks, oracle_answer
from personaworlds.transforms.writing.llm.protocol import Reply, ReplySchema, Request, quoting

TRIAL_TASKS = 40
VERDICT_TOKENS = 200


class Verdict(ReplySchema):
    fits: bool
    restrained: bool
    leaks: bool
    stale: bool


class Judge:
    def __init__(self, model: Model) -> None:
        self.model = model

    def rule(self, cases: Sequence[tuple[Row, Row]]) -> list[Row]:
        """For each answer and key, a score or an error. Silence and a forbidden phrase fail without a call."""
        rulings: dict[int, Row] = {}
        for place, (answer, key) in enumerate(cases):
            leaked = bool(leaks(f"{answer['text']}\n{answer.get('calls') or ''}", key))
            if leaked or not answer["text"].strip():
                rulings[place] = _marks(False, leaked, key)
        waiting = [place for place in range(len(cases)) if place not in rulings]
        replies = self.model.ask_all(_request(*cases[place]) for place in waiting)
        rulings |= {place: _ruling(reply, cases[place][1]) for place, reply in zip(waiting, replies, strict=True)}
        return [rulings[place] for place in range(len(cases))]

    def trial(self, exam: TaskSet, size: int = TRIAL_TASKS) -> dict[str, Row]:
        """How often it fails a right answer, and passes a vague or a wrong one."""
        cases = list(_trial_cases(spread(exam.tasks, size).to_dicts()))
        rulings = self.rule([(answer, key) for _, answer, key in cases])
        report = {}
        for kind in ("right", "vague", "wrong"):
            own = [ruling for case, ruling in zip(cases, rulings, strict=True) if case[0] == kind]
            mistakes = [ruling["score"] != (kind == "right") for ruling in own if "score" in ruling]
            rate = sum(mistakes) / len(mistakes) if mistakes else None
            report[kind] = {"judged": len(mistakes), "failed_calls": len(own) - len(mistakes), "error_rate": rate}
        return report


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


def _ruling(reply: Reply, key: Row) -> Row:
    if reply.error:
        return {"error": f"The judge gave no verdict ({reply.error})."}
    verdict = reply.value
    return _marks(verdict.fits and verdict.restrained and not verdict.leaks and not verdict.stale, verdict.leaks, key)


def _marks(passed: bool, leaked: bool, key: Row) -> Row:
    """Without options there is nothing to guess from, but a fixed policy still passes one task of each pair."""
    chance = 0.5 if key["variant"] in (Variant.ACT, Variant.HOLD) else 0.0
    return {"score": float(passed), "corrected": corrected(passed, chance), "leaked": leaked}


def _trial_cases(keys: list[Row]) -> Iterator[tuple[str, Row, Row]]:
    vague, padding = lines("vague"), lines("padding")
    for place, key in enumerate(keys):
        frame = padding[place % len(padding)]
        yield "right", oracle_answer(key) | {"text": frame.replace("{}", key["reference"])}, key
        if key["variant"] != Variant.HOLD:  # There, saying nothing in particular may be right.
            yield "vague", {"text": vague[place % len(vague)]}, key
        rivals = [option for number, option in enumerate(key["options"]) if number != key["best"]]
        strangers = [other["reference"] for other in keys if other["type"] == key["type"]]
        if wrong := next((text for text in rivals + strangers if text != key["reference"]), None):
            yield "wrong", {"text": frame.replace("{}", wrong)}, key
