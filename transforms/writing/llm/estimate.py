"""Estimates the calls and tokens that a build will ask of a model, before the log is read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from personaworlds.schemas.settings.writer import WriterSettings
from personaworlds.transforms.writing.llm.bespoke import CALL_CHARACTERS, MAX_CALLS_PER_USER, calls_for
from personaworlds.transforms.writing.llm.drafts import DraftLine, Passage, UserPlan
from personaworlds.transforms.writing.llm.forms import Form
from personaworlds.transforms.writing.llm.phrasebook import TERMS_SHOWN, name_form, phrasebook_forms

# The usual rule of thumb for English.
CHARACTERS_PER_TOKEN = 4
# A reply uses about this share of its `max_tokens`.
REPLY_TOKEN_SHARE = 0.35
# A stand-in for a term, and for a turn of a chat.
WORD, LINE = "x" * 8, "x" * 125


@dataclass(frozen=True)
class Cost:
    calls: int
    tokens: int

    def __mul__(self, times: int) -> "Cost":
        return Cost(self.calls * times, self.tokens * times)


def topic_cost(settings: WriterSettings, named: bool) -> Cost:
    topic = {"label": WORD, "category": WORD, "terms": [WORD] * TERMS_SHOWN}
    forms = phrasebook_forms(topic, settings.phrasebook_lines)
    return _cost([name_form(topic), *forms] if named else forms, settings)


def user_cost(settings: WriterSettings) -> Cost:
    """The cost of a user who takes the maximum number of calls."""
    chat = Passage("chatbot chat", [DraftLine({}, LINE, keep=[WORD])] * (CALL_CHARACTERS[0] // len(LINE)))
    return _cost([call.form for call in calls_for(UserPlan("", {}, [], [chat]))], settings) * MAX_CALLS_PER_USER


def _cost(forms: Sequence[Form], settings: WriterSettings) -> Cost:
    requests = [form.request() for form in forms]
    prompts = sum(len(json.dumps(request.body())) for request in requests) / CHARACTERS_PER_TOKEN
    replies = sum(REPLY_TOKEN_SHARE * request.max_tokens + settings.reasoning_tokens for request in requests)
    return Cost(len(requests), round(prompts + replies))
