"""An agent that looks things up by tool calls, with the reading tools that `serve` has."""

import json
from typing import Any

from pydantic import TypeAdapter, ValidationError

from personaworlds.harness.agents.llm_reader import LlmReader, question_for_model
from personaworlds.harness.history import Row
from personaworlds.harness.history_tools import HistoryTools
from personaworlds.harness.model_calls import NoAnswer, call_model, fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.transforms.writing.llm.protocol import CallError, Request, ToolCall, quoting

MAX_ROUNDS = 4
MAX_TOKENS_PER_ROUND = 150


class ToolCallingAgent:
    def __init__(self, reader: LlmReader) -> None:
        self.reader, self.history_tools = reader, HistoryTools()
        readers: list[Any] = self.history_tools.readers()
        self.tools: dict[str, TypeAdapter[list[str]]] = {tool.__name__: TypeAdapter(tool) for tool in readers}
        self.tool_schemas = [
            {"name": tool.__name__, "description": tool.__doc__, "parameters": self.tools[tool.__name__].json_schema()}
            for tool in readers
        ]

    def observe(self, event: Row) -> None:
        self.history_tools.observe(event)

    def answer(self, question: Row) -> Row:
        messages, found = quoting(prompt("tools"), question_for_model(question)), []
        characters_per_round = self.reader.settings.context_characters // MAX_ROUNDS
        for _ in range(MAX_ROUNDS):
            reply = call_model(self.reader.model, Request(messages, MAX_TOKENS_PER_ROUND, tools=self.tool_schemas))
            # A long reply just means that the search is over. One cut off before its first word was spent on reasoning.
            is_long = reply.error == CallError.CUT_OFF and (reply.text or reply.tool_calls)
            if reply.error and not is_long:
                raise NoAnswer(f"the model's search was {reply.error}")
            if reply.error or not reply.tool_calls:
                break
            messages = [*messages, reply.message()]
            for call in reply.tool_calls:
                lines = fit_context(self._call_tool(call), characters_per_round // len(reply.tool_calls))
                content = json.dumps(lines, ensure_ascii=False)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
                found += lines
        return self.reader.answer(question, list(dict.fromkeys(found)))

    def _call_tool(self, call: ToolCall) -> list[str]:
        try:
            return self.tools[call.name].validate_json(call.arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            return [f"The call to {call.name} failed: {'.'.join(map(str, problem['loc']))}: {problem['msg']}."]
