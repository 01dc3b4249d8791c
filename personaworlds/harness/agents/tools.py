"""An agent that looks things up by tool calls, with the reading tools that `serve` has."""

import json
from typing import Any

from pydantic import TypeAdapter, ValidationError

from personaworlds.harness.agents.reading import Reader, posed
from personaworlds.harness.history import Row
from personaworlds.harness.memories import fitting
from personaworlds.harness.prompts import prompt
from personaworlds.harness.replies import NoAnswer, reply_to
from personaworlds.harness.toolbox import Toolbox
from personaworlds.transforms.writing.llm.protocol import CallError, Request, ToolCall, quoting

ROUNDS = 4
ROUND_TOKENS = 150


class ToolUser:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.toolbox = reader, Toolbox()
        readers: list[Any] = self.toolbox.readers()
        self.tools: dict[str, TypeAdapter[list[str]]] = {tool.__name__: TypeAdapter(tool) for tool in readers}
        self.offered = [
            {"name": tool.__name__, "description": tool.__doc__, "parameters": self.tools[tool.__name__].json_schema()}
            for tool in readers
        ]

    def observe(self, event: Row) -> None:
        self.toolbox.observe(event)

    def answer(self, question: Row) -> Row:
        messages, found = quoting(prompt("tools"), posed(question)), []
        for _ in range(ROUNDS):
            reply = reply_to(self.reader.model, Request(messages, ROUND_TOKENS, tools=self.offered))
            if reply.error not in (None, CallError.CUT_OFF):  # A model that talks on has only stopped searching.
                raise NoAnswer(f"the model's search was {reply.error}")
            if reply.error or not reply.tool_calls:
                break
            messages = [*messages, reply.message()]
            for call in reply.tool_calls:
                lines = fitting(
                    self._use(call), self.reader.settings.context_characters // ROUNDS // len(reply.tool_calls)
                )
                messages.append(
                    {"role": "tool", "tool_call_id": call.id, "content": json.dumps(lines, ensure_ascii=False)}
                )
                found += lines
        return self.reader.answer(question, list(dict.fromkeys(found)))

    def _use(self, call: ToolCall) -> list[str]:
        try:
            return self.tools[call.name].validate_json(call.arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            return [f"The call to {call.name} failed: {'.'.join(map(str, problem['loc']))}: {problem['msg']}."]
