"""Requests to a language model, its replies, and the interface behind which the client stands."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, ValidationError

Json = dict[str, Any]

# What servers that ignore the schema put around the object: a model's thinking, or a Markdown fence.
WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>)?\s*(?:```(?:json)?)?|```\s*\Z", re.DOTALL)


class CallError(StrEnum):
    """Why a call gave nothing to use."""

    REFUSED = "refused"
    CUT_OFF = "cut_off"
    INVALID = "invalid"
    REJECTED = "rejected"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    TIMED_OUT = "timed_out"
    UNREACHABLE = "unreachable"
    OVER_BUDGET = "over_budget"


class ReplySchema(BaseModel):
    """The base of a structured reply. Strict schemas allow no extra fields, and no field may have a default."""

    model_config = ConfigDict(extra="ignore", json_schema_extra={"additionalProperties": False})


@dataclass(frozen=True)
class Request:
    messages: Sequence[Json]
    max_tokens: int
    """The most tokens that the reply may have."""
    schema: type[ReplySchema] | None = None
    tools: Sequence[Json] = ()
    """Each with a `name`, a `description` and the JSON schema of its `parameters`."""

    def body(self) -> Json:
        body: Json = {"messages": list(self.messages)}
        if self.schema:
            declared = {"name": self.schema.__name__, "strict": True, "schema": self.schema.model_json_schema()}
            body["response_format"] = {"type": "json_schema", "json_schema": declared}
        if self.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in self.tools]
        return body


def quoting(instructions: str, data: Mapping[str, Any]) -> list[Json]:
    """Messages in which all data is one JSON value, so that none of it can pose as the instructions."""
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
    ]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    error: CallError | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    retries: int = 0
    value: Any = None
    """The text as an instance of the request's `schema`."""
    explanation: str = ""
    """What the server said of its error, for the terminal. It is never cached or published."""

    def message(self) -> Json:
        """This reply as the next of a request's `messages`."""
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text} | ({"tool_calls": calls} if calls else {})

    def validated(self, request: Request) -> "Reply":
        """This reply, parsed or marked `INVALID`, since a server may answer 200 and ignore what it was asked for."""
        if self.error:
            return self
        if self.tool_calls:
            offered = {tool["name"] for tool in request.tools}
            is_valid = all(call.name in offered and _is_object(call.arguments) for call in self.tool_calls)
        elif request.schema:
            try:
                return replace(self, value=request.schema.model_validate_json(WRAPPING.sub("", self.text)))
            except ValidationError:
                is_valid = False
        else:
            is_valid = bool(self.text.strip())
        return self if is_valid else replace(self, error=CallError.INVALID)

    def to_bytes(self) -> bytes:
        """A cache entry. Its keys are those of the caches that users already have."""
        fields = vars(self) | {"tool_calls": [vars(call) for call in self.tool_calls], "retries": 0, "value": None}
        fields["miss"] = fields.pop("error")
        del fields["explanation"]
        return json.dumps(fields).encode()

    @staticmethod
    def from_bytes(content: bytes) -> "Reply":
        fields = json.loads(content)
        calls = tuple(ToolCall(**call) for call in fields["tool_calls"])
        error = fields.pop("miss")
        return Reply(**fields | {"tool_calls": calls, "error": error and CallError(error)})


class LanguageModel(Protocol):
    def ask_all(self, requests: Iterable[Request]) -> list[Reply]:
        """A reply for each request, in order."""


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
