"""Agents that give a language model what their memory retrieves, and have it answer."""

from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from personaworlds.harness.history import Row
from personaworlds.harness.history_tools import FeedName
from personaworlds.harness.memories.base import Memory
from personaworlds.harness.model_calls import NoAnswer, call_model, fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms.writing.llm.protocol import ReplySchema, Request, quoting

# Far more than the JSON needs, as small models pad it with white space.
REPLY_TOKENS = {Shape.CHOOSE: 100, Shape.RANK: 300, Shape.RESPOND: 700}


class Write(ReplySchema):
    tool: Literal["post", "reply"]
    platform: FeedName | None
    seq: int | None
    text: str


class Response(ReplySchema):
    text: str
    cites: list[int]
    writes: list[Write]


class LlmReader:
    """Asks a model a question with some context. All model agents use it, so they differ only in that context."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        self.model, self.settings = model, settings

    def answer(self, question: Row, known: list[str]) -> Row:
        shape = Shape(question["shape"])
        profile = [claim["statement"] for claim in question.get("profile", ())]
        data = {"known": profile + known} | question_for_model(question)
        messages = quoting(f"{prompt('answer')} {prompt(shape)}", data)
        schema = _reply_schema(shape, len(question["options"]))
        reply = call_model(self.model, Request(messages, REPLY_TOKENS[shape], schema))
        if reply.error:
            raise NoAnswer(f"the model's reply was {reply.error}")
        if shape == Shape.CHOOSE:
            return {"choice": reply.value.choice}
        if shape == Shape.RANK:
            return {"ranking": list(dict.fromkeys(reply.value.ranking))}
        writes = reply.value.writes
        calls = [{"name": w.tool, "arguments": w.model_dump(exclude={"tool"}, exclude_none=True)} for w in writes]
        return {"text": reply.value.text, "cites": reply.value.cites, "calls": calls}


class MemoryAgent:
    """Has the model answer from what the memory finds for the question."""

    def __init__(self, reader: LlmReader, memory: Memory) -> None:
        self.reader, self.memory, self.characters = reader, memory, reader.settings.context_characters

    def observe(self, event: Row) -> None:
        self.memory.add(event)
        if self.reader.settings.memory_entries:
            self.memory.evict(self.reader.settings.memory_entries)

    def answer(self, question: Row) -> Row:
        query = " ".join([question["prompt"], *question["options"]])
        found = self.memory.search(query, self.reader.settings.retrieved)
        return self.reader.answer(question, fit_context((entry.text for entry in found), self.characters))


class LongContextAgent(MemoryAgent):
    """Has the model answer from the whole history, or from as many of the latest events as fit."""

    def answer(self, question: Row) -> Row:
        latest = fit_context((entry.text for entry in reversed(self.memory.snapshot())), self.characters)
        return self.reader.answer(question, latest[::-1])


def question_for_model(question: Row) -> Row:
    """The question for a model. Its type is left out, as no user would name it."""
    place = {name: stay[name] for stay in question["stays"][-1:] for name in ("city", "timezone")}
    options = {"options": dict(enumerate(question["options"]))} if question["options"] else {}
    return {"now": f"{question['asked_at']:%A %Y-%m-%d %H:%M} UTC", **place, "request": question["prompt"], **options}


@cache
def _reply_schema(shape: Shape, options: int) -> type[ReplySchema]:
    if shape == Shape.RESPOND:
        return Response
    number: Any = Literal[tuple(range(options))]
    if shape == Shape.CHOOSE:
        return create_model("Choice", __base__=ReplySchema, choice=(number, ...))
    places = Field(json_schema_extra={"minItems": options, "maxItems": options})
    return create_model("Ranking", __base__=ReplySchema, ranking=(list[number], places))
