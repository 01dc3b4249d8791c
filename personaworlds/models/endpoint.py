"""One call through the `openai` client, which backs off between tries and honours `Retry-After`."""

import json
import os
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, Json, Reply, ToolCall

# The client insists on a key, and would otherwise send OpenAI's to whatever server is named.
NO_KEY = "none"
# Azure's and OpenAI's filters answer 400 with one of these codes.
FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
FINISHES = {"length": CallError.CUT_OFF, "content_filter": CallError.REFUSED}
# Statuses that every call would get. A server's own message is never shown, as it may quote the key.
FATAL_STATUSES = {
    401: "did not accept the API key. Check the key, and that api_key_env names its variable",
    403: "does not allow this key to use the model",
    404: "knows no such model or path. Check model, and base_url, which usually ends in /v1",
}


def api_key(settings: ModelSettings) -> str:
    variable = settings.api_key_env or _vendor_variable(settings)
    if variable is None:
        return NO_KEY if settings.base_url else os.environ.get("OPENAI_API_KEY") or NO_KEY
    if not os.environ.get(variable, "").strip():
        raise InputError(f"The model {settings.model} needs an API key. Set the environment variable {variable}.")
    return os.environ[variable].strip()


def _vendor_variable(settings: ModelSettings) -> str | None:
    """The environment variable that usually holds OpenAI's or Azure's key; None for any other server."""
    host = urlsplit(settings.base_url or os.environ.get("OPENAI_BASE_URL") or "//api.openai.com").hostname or ""
    if settings.api_version or host.endswith((".openai.azure.com", ".ai.azure.com", ".cognitiveservices.azure.com")):
        return "AZURE_OPENAI_API_KEY"
    return "OPENAI_API_KEY" if host.endswith(".openai.com") else None


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        import openai

        common: Json = {"api_key": api_key(settings), "timeout": settings.timeout_seconds}
        self.client = (
            openai.AzureOpenAI(azure_endpoint=str(settings.base_url), api_version=settings.api_version, **common)
            if settings.api_version
            else openai.OpenAI(base_url=settings.base_url, **common)
        ).with_options(max_retries=settings.retries)
        self.settings = settings
        # Ollama ignores the newer name, and OpenAI's reasoning models reject the older.
        self.limit_name = "max_completion_tokens" if _vendor_variable(settings) else "max_tokens"

    def send(self, body: Json, max_tokens: int) -> Reply:
        import openai

        limit_name = self.limit_name
        try:
            response = self.client.chat.completions.with_raw_response.create(
                model=body["model"], messages=body["messages"], extra_body=body | {limit_name: max_tokens}
            )
            return replace(_parse_reply(response.http_response.content), retries=response.retries_taken)
        except openai.APIStatusError as error:
            if error.status_code == 400 and limit_name == "max_tokens" and "max_completion_tokens" in error.message:
                self.limit_name = "max_completion_tokens"
                return self.send(body, max_tokens)
            return self._failed(self._reason(error.status_code, error.code), error.request)
        except openai.APITimeoutError as error:
            return self._failed(CallError.TIMED_OUT, error.request)
        except openai.APIConnectionError as error:
            return self._failed(CallError.UNREACHABLE, error.request)

    def _reason(self, status: int, code: str | None) -> CallError:
        if code in FILTER_CODES:
            return CallError.REFUSED
        if status in FATAL_STATUSES:
            raise InputError(f"The server of the model {self.settings.model} {FATAL_STATUSES[status]} (HTTP {status}).")
        if status == 429:
            return CallError.RATE_LIMITED
        return CallError.SERVER_ERROR if status >= 500 else CallError.REJECTED

    @staticmethod
    def _failed(error: CallError, last_try: Any) -> Reply:
        return Reply(error=error, retries=int(last_try.headers.get("x-stainless-retry-count", 0)))


def _parse_reply(content: bytes) -> Reply:
    """Parses a chat completion. Anything else, such as a proxy's web page with status 200, is a server error."""
    try:
        completion = json.loads(content)
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        message = choice["message"]
        return Reply(
            text=(message.get("content") or "").strip(),
            tool_calls=tuple(
                ToolCall(str(call["id"]), str(call["function"]["name"]), call["function"]["arguments"].strip())
                for call in message.get("tool_calls") or ()
            ),
            error=CallError.REFUSED if message.get("refusal") else FINISHES.get(choice.get("finish_reason")),
            prompt_tokens=int(usage.get("prompt_tokens") or 0),
            reply_tokens=int(usage.get("completion_tokens") or 0),
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return Reply(error=CallError.SERVER_ERROR)
