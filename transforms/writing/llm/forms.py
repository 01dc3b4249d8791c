"""What both writers ask of a model: a form with named slots, whose answers are vetted before they are used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import create_model

from personaworlds.schemas.package_data import read_text
from personaworlds.transforms.writing.llm.protocol import LanguageModel, ReplySchema, Request, quoting
from personaworlds.transforms.writing.llm.vetting import FilledSlot, RejectReason, Slot, reject_reasons, tidy

FormAnswers = dict[str, Any]

# English has about four characters to a token. Three leaves room for emoji and other scripts.
CHARACTERS_PER_TOKEN = 3
# A key, its quotation marks and its indent.
KEY_TOKENS = 16


@dataclass(frozen=True)
class Form:
    prompt: str
    """The name of a file in `prompts/`."""
    data: dict[str, Any]
    passages: Sequence[Sequence[Slot]]
    """The slots of a passage are accepted or rejected together, so that no answer follows another writer's question."""
    questions: Sequence[str] = ()
    """Keys to be answered true or false."""

    @property
    def slots(self) -> list[Slot]:
        return [slot for passage in self.passages for slot in passage]

    def request(self) -> Request:
        # A key for each slot, since servers differ on whether a schema can fix the length of a list.
        keys = tuple(slot.key for slot in self.slots)
        listed = ", ".join((*keys, *self.questions))
        prompt = read_text(__package__, f"prompts/{self.prompt}.txt")
        messages = quoting(f"{prompt}\nReply with one JSON object that has these keys: {listed}.", self.data)
        text_tokens = sum(slot.longest for slot in self.slots) // CHARACTERS_PER_TOKEN
        max_tokens = text_tokens + KEY_TOKENS * (len(keys) + len(self.questions) + 1)
        return Request(messages, max_tokens, _schema(self.prompt, keys, tuple(self.questions)))


@dataclass
class SlotFiller:
    """Has a model fill in forms, and counts the lines that were used and the reasons why others were not."""

    model: LanguageModel
    lines: int = 0
    fallbacks: Counter[str] = field(default_factory=Counter)

    def fill(self, forms: Sequence[Form]) -> list[FormAnswers]:
        """For each form, the answers to its questions and to the slots of its accepted passages."""
        requests = [form.request() for form in forms]
        answers: list[FormAnswers] = []
        filled: list[tuple[FormAnswers, list[FilledSlot]]] = []
        for form, request, reply in zip(forms, requests, self.model.ask_all(requests), strict=True):
            if reply.error:
                self.fallbacks[reply.error.value] += len(form.slots)
                answers.append({})
                continue
            given, source = reply.value.model_dump(), request.messages[-1]["content"]
            answers.append({key: given[key] for key in form.questions})
            for passage in form.passages:
                filled.append((answers[-1], [FilledSlot(slot, tidy(given[slot.key]), source) for slot in passage]))
        self._accept(filled)
        return answers

    def discard(self, reason: RejectReason) -> None:
        """Counts a line that passed vetting as rejected after all."""
        self.lines -= 1
        self.fallbacks[reason.value] += 1

    def _accept(self, filled: list[tuple[FormAnswers, list[FilledSlot]]]) -> None:
        found = iter(reject_reasons([line for _, passage in filled for line in passage]))
        for answers, passage in filled:
            if reasons := [reason for _ in passage if (reason := next(found))]:
                self.fallbacks[reasons[0].value] += len(passage)
            else:
                answers.update((line.slot.key, line.text) for line in passage)
                self.lines += len(passage)


@cache
def _schema(name: str, texts: tuple[str, ...], questions: tuple[str, ...]) -> type[ReplySchema]:
    fields: dict[str, Any] = dict.fromkeys(texts, str) | dict.fromkeys(questions, bool)
    return create_model(name, __base__=ReplySchema, **fields)
