"""What both writers ask of a model: a form with named blanks, whose answers are vetted before they are used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import create_model

from personaworlds.transforms.writing.llm.protocol import LanguageModel, ReplySchema, Request, quoting
from personaworlds.transforms.writing.llm.vetting import Filled, Flaw, Slot, flaws, tidy

Answers = dict[str, Any]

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
    """The blanks of a passage stand or fall together, so that no answer follows another writer's question."""
    questions: Sequence[str] = ()
    """Keys to be answered true or false."""

    @property
    def blanks(self) -> list[Slot]:
        return [blank for passage in self.passages for blank in passage]

    def request(self) -> Request:
        # A key for each blank, since servers differ on whether a schema can fix the length of a list.
        keys = tuple(blank.key for blank in self.blanks)
        listed = ", ".join((*keys, *self.questions))
        return Request(
            quoting(f"{_prompt(self.prompt)}\nReply with one JSON object that has these keys: {listed}.", self.data),
            max_tokens=sum(blank.longest for blank in self.blanks) // CHARACTERS_PER_TOKEN
            + KEY_TOKENS * (len(keys) + len(self.questions) + 1),
            schema=_schema(self.prompt, keys, tuple(self.questions)),
        )


@dataclass
class SlotFiller:
    """Has a model fill in forms, and counts the lines that were used and the reasons why others were not."""

    model: LanguageModel
    lines: int = 0
    fallbacks: Counter[str] = field(default_factory=Counter)

    def fill(self, forms: Sequence[Form]) -> list[Answers]:
        """For each form, the answers to its questions and to the blanks of its sound passages."""
        requests = [form.request() for form in forms]
        answers: list[Answers] = []
        filled: list[tuple[Answers, list[Filled]]] = []
        for form, request, reply in zip(forms, requests, self.model.ask_all(requests), strict=True):
            if reply.error:
                self.fallbacks[reply.error.value] += len(form.blanks)
                answers.append({})
                continue
            given, source = reply.value.model_dump(), request.messages[-1]["content"]
            answers.append({key: given[key] for key in form.questions})
            for passage in form.passages:
                filled.append((answers[-1], [Filled(blank, tidy(given[blank.key]), source) for blank in passage]))
        self._accept(filled)
        return answers

    def discard(self, flaw: Flaw) -> None:
        """Takes back a line that was sound by itself."""
        self.lines -= 1
        self.fallbacks[flaw.value] += 1

    def _accept(self, filled: list[tuple[Answers, list[Filled]]]) -> None:
        found = iter(flaws([line for _, passage in filled for line in passage]))
        for answers, passage in filled:
            if faults := [flaw for _ in passage if (flaw := next(found))]:
                self.fallbacks[faults[0].value] += len(passage)
            else:
                answers.update((line.blank.key, line.text) for line in passage)
                self.lines += len(passage)


@cache
def _prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8")


@cache
def _schema(name: str, texts: tuple[str, ...], questions: tuple[str, ...]) -> type[ReplySchema]:
    fields: dict[str, Any] = dict.fromkeys(texts, str) | dict.fromkeys(questions, bool)
    return create_model(name, __base__=ReplySchema, **fields)
