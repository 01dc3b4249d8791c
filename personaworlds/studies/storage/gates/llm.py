"""The `greedy`, `context` and `structure` gates as prompts to a model. Each adds context to the one before."""

from pydantic import Field

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.model_calls import call_model, fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN, EvalSettings
from personaworlds.models.client import Model
from personaworlds.studies.storage.gates.base import CHATS_PER_REVISION, RECENT_CHATS
from personaworlds.transforms.writing.llm.protocol import Reply, ReplySchema, Request, quoting

LINE_CHARACTERS = 120
# A note's limit on projects, and on one-offs. With the line length, it bounds every prompt however long the history.
NOTE_LINES = 12
# Far more than the JSON needs, as small models pad it with white space.
VERDICT_TOKENS = 150
NOTE_TOKENS = VERDICT_TOKENS + 2 * NOTE_LINES * LINE_CHARACTERS // CHARACTERS_PER_TOKEN

_LINES: Row = {"maxItems": NOTE_LINES, "items": {"type": "string", "maxLength": LINE_CHARACTERS}}


class Verdict(ReplySchema):
    store: bool


class SummaryAndVerdict(ReplySchema):
    summary: str = Field(json_schema_extra={"maxLength": LINE_CHARACTERS})
    store: bool


class Note(ReplySchema):
    projects: list[str] = Field(json_schema_extra=_LINES)
    one_offs: list[str] = Field(json_schema_extra=_LINES)


class GreedyLlmGate:
    """Asks the model about each chat alone. A failed call is counted, and the chat is stored, as with no gate."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        self._model, self._settings = model, settings

    def __call__(self, chat: Row) -> bool:
        reply = self._ask(["gate"], {"chat": self._chat_text(chat)}, Verdict)
        return bool(reply.error or reply.value.store)

    def _chat_text(self, chat: Row) -> str:
        return fit_context([event_line(chat)], self._settings.context_characters)[0]

    def _ask(self, prompts: list[str], data: Row, schema: type[ReplySchema], max_tokens: int = VERDICT_TOKENS) -> Reply:
        instructions = " ".join(prompt(f"prompts/{name}", __package__) for name in prompts)
        return call_model(self._model, Request(quoting(instructions, data), max_tokens, schema))


class ContextLlmGate(GreedyLlmGate):
    """Adds summaries of recent chats. The verdict's call writes each one; if it fails, the chat's first words serve."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        super().__init__(model, settings)
        self._summaries: list[str] = []

    def __call__(self, chat: Row) -> bool:
        return self._judge(chat, [], {})

    def _judge(self, chat: Row, prompts: list[str], context: Row) -> bool:
        data = context | {"recent": self._summaries[-RECENT_CHATS:], "chat": self._chat_text(chat)}
        reply = self._ask(["gate", "gate_context", *prompts], data, SummaryAndVerdict)
        summary = " ".join(turn["text"] for turn in chat["messages"]) if reply.error else reply.value.summary
        self._summaries.append(f"{chat['ts']:%Y-%m-%d} {summary[:LINE_CHARACTERS]}")
        return bool(reply.error or reply.value.store)


class StructureLlmGate(ContextLlmGate):
    """Adds a note of projects and one-offs. If a revision fails, the note stays and new summaries wait for the next."""

    def __init__(self, model: Model, settings: EvalSettings) -> None:
        super().__init__(model, settings)
        self._note: Row = {"projects": [], "one_offs": []}
        self._noted = 0

    def __call__(self, chat: Row) -> bool:
        if self._summaries and len(self._summaries) % CHATS_PER_REVISION == 0:
            self._revise()
        return self._judge(chat, ["gate_structure"], {"note": self._note})

    def _revise(self) -> None:
        data = {"note": self._note, "chats": self._summaries[self._noted :], "most_lines": NOTE_LINES}
        reply = self._ask(["gate_note"], data, Note, NOTE_TOKENS)
        if not reply.error:
            self._note = {part: [line[:LINE_CHARACTERS] for line in lines[-NOTE_LINES:]] for part, lines in reply.value}
            self._noted = len(self._summaries)
