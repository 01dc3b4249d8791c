"""The bespoke writer: a model words one user's statements, bio, posts and conversations from their plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from personaworlds.transforms.writing.llm.drafts import DraftLine, Passage, UserPlan
from personaworlds.transforms.writing.llm.forms import Form, FormAnswers, SlotFiller
from personaworlds.transforms.writing.llm.vetting import Slot

_TARGET = pl.Schema({"user_id": pl.String, "seq": pl.Int64, "turn": pl.Int64, "claim_id": pl.String})
REWORDINGS = pl.Schema([*_TARGET.items(), ("text", pl.String), ("flagged", pl.Boolean)])
"""A message has `seq` and `turn`, a statement has `claim_id`, and a bio has neither. `flagged` is true if the model
found that a claim's evidence does not fit it. A claim may have `flagged` and no `text`."""

MAX_CALLS_PER_USER = 40
CLAIMS_PER_CALL, MAX_CLAIM_CALLS = 12, 8
# Limits on a call's draft text. The smallest that fits a user into their calls is used, to suit small contexts.
CALL_CHARACTERS = (2_000, 4_000, 8_000)
# Azure's strict schemas take 100 keys at most.
MAX_LINES = 100
# A new line has at least a quarter of its draft's length, and at most twice that length and this much more.
SPARE_CHARACTERS = 80


@dataclass(frozen=True)
class BespokeCall:
    """One request to the model."""

    user_id: str
    form: Form
    drafts: dict[str, DraftLine]
    """By the key of their slot."""


def reword_users(filler: SlotFiller, plans: Sequence[UserPlan]) -> pl.DataFrame:
    """Returns the model's `REWORDINGS`. Users go in order of pseudonym, so that a tight budget goes to whole users."""
    calls = []
    for plan in sorted(plans, key=lambda plan: plan.user_id):
        own = calls_for(plan)
        calls += own
        n_lines = len(plan.statements) + sum(len(passage.drafts) for passage in plan.passages)
        if left_out := n_lines - sum(len(call.drafts) for call in own):
            filler.fallbacks["over_user_limit"] += left_out
    answered = zip(calls, filler.fill([call.form for call in calls]), strict=True)
    return pl.DataFrame([row for call, answers in answered for row in _rows(call, answers)], REWORDINGS)


def calls_for(plan: UserPlan) -> list[BespokeCall]:
    starts = range(0, len(plan.statements), CLAIMS_PER_CALL)[:MAX_CLAIM_CALLS]
    calls = [_claims_call(plan, plan.statements[start : start + CLAIMS_PER_CALL]) for start in starts]
    calls_left = MAX_CALLS_PER_USER - len(calls)
    for characters in CALL_CHARACTERS:
        if len(batches := _batches(plan.passages, characters)) <= calls_left:
            break
    return calls + [_passages_call(plan, batch) for batch in batches[:calls_left]]


def _batches(passages: Sequence[Passage], characters: int) -> list[list[Passage]]:
    batches: list[list[Passage]] = []
    for passage in passages:
        drafts = [draft for batched in (*(batches[-1] if batches else ()), passage) for draft in batched.drafts]
        if not batches or len(drafts) > MAX_LINES or sum(len(draft.text) for draft in drafts) > characters:
            batches.append([])
        batches[-1].append(passage)
    return batches


def _claims_call(plan: UserPlan, statements: Sequence[DraftLine]) -> BespokeCall:
    drafts = {f"claim_{n}": draft for n, draft in enumerate(statements, 1)}
    shown = [_as_data(key, draft, items=draft.evidence) for key, draft in drafts.items()]
    slots = [[_slot(key, draft)] for key, draft in drafts.items()]
    questions = [f"{key}_fits" for key, draft in drafts.items() if draft.evidence]
    return BespokeCall(plan.user_id, Form("claims", {"claims": shown}, slots, questions), drafts)


def _passages_call(plan: UserPlan, passages: Sequence[Passage]) -> BespokeCall:
    keyed = [
        {f"line_{n}_{turn}": draft for turn, draft in enumerate(passage.drafts, 1)}
        for n, passage in enumerate(passages, 1)
    ]
    shown = [
        {"where": passage.where, "lines": [_as_data(key, line, speaker=line.speaker) for key, line in drafts.items()]}
        for passage, drafts in zip(passages, keyed, strict=True)
    ]
    slots = [[_slot(key, draft) for key, draft in drafts.items()] for drafts in keyed]
    form = Form("passages", {"person": plan.person, "passages": shown}, slots)
    return BespokeCall(plan.user_id, form, {key: draft for drafts in keyed for key, draft in drafts.items()})


def _as_data(key: str, draft: DraftLine, **more: Any) -> dict[str, Any]:
    fields = {"key": key, **more, "draft": draft.text, "keep": draft.keep}
    return {name: value for name, value in fields.items() if value}


def _slot(key: str, draft: DraftLine) -> Slot:
    longest, shortest = 2 * len(draft.text) + SPARE_CHARACTERS, len(draft.text) // 4
    return Slot(key, longest, shortest, draft.keep, draft.one_of, draft.avoid, draft.sensitive)


def _rows(call: BespokeCall, answers: FormAnswers) -> Iterator[dict[str, Any]]:
    for key, draft in call.drafts.items():
        flagged = not answers[f"{key}_fits"] if f"{key}_fits" in answers else None
        if key in answers or flagged is not None:
            yield {"user_id": call.user_id, **draft.target, "text": answers.get(key), "flagged": flagged}
