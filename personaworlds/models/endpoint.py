"""One call through the `openai` client, which backs off between tries and honours `Retry-After`."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from personaworlds.models.server_errors import ServerError
from personaworlds.models.workarounds import (
    WORKAROUNDS,
    Workaround,
    adapted,
    newer_limit_name,
    schema_without_limits,
    tools_without_reasoning,
)
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.storage.location import Location
from personaworlds.transforms.writing.llm.protocol import CallError, Json, Reply, ToolCall

# The client insists on a key, and would otherwise send OpenAI's to whatever server is named.
NO_KEY = "none"
# What each vendor is known to need, by its key's variable. Any other server shows it by rejecting a request.
VENDOR_WORKAROUNDS: dict[str | None, tuple[Workaround, ...]] = {
    "OPENAI_API_KEY": (newer_limit_name,),
    "AZURE_OPENAI_API_KEY": (newer_limit_name, schema_without_limits),
}
FINISHES = {"length": CallError.CUT_OFF, "content_filter": CallError.REFUSED}


def key_variable(settings: ModelSettings) -> str | None:
    return settings.api_key_env or _vendor_variable(settings)


def api_key(settings: ModelSettings) -> str:
    if settings.api_key_uri:
        with suppress(OSError, ValueError):
            if key := Location.of(settings.api_key_uri).read_bytes().decode("utf-8-sig").strip():
                return key
        # The value is not repeated: it may be the key itself, pasted in the wrong place.
        raise InputError("api_key_uri does not name a file that can be read and holds a key. Give that file's path.")
    variable = key_variable(settings)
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
    def __init__(self, settings: ModelSettings, warn: Callable[[str], None]) -> None:
        import openai

        key, vendor = api_key(settings), _vendor_variable(settings)
        common: Json = {"api_key": key, "timeout": settings.timeout_seconds}
        self.client = (
            openai.AzureOpenAI(azure_endpoint=str(settings.base_url), api_version=settings.api_version, **common)
            if settings.api_version
            else openai.OpenAI(base_url=settings.base_url, **common)
        ).with_options(max_retries=settings.retries)
        self.settings, self._warn = settings, warn
        self._secrets = [secret for secret in (key, self.client.base_url.password) if secret and secret != NO_KEY]
        self._workarounds, self._lock = frozenset(VENDOR_WORKAROUNDS.get(vendor, ())), Lock()

    def send(self, body: Json, max_tokens: int) -> Reply:
        """Raises a `Failure` if no call can succeed. A request whose form is rejected is sent again in another."""
        # Without `store`, OpenAI keeps the prompt and the reply if the project's logging is on.
        return self._send({"store": False} | body | {"max_tokens": max_tokens}, self._workarounds)

    def _send(self, body: Json, tried: frozenset[Workaround]) -> Reply:
        import openai

        sent = adapted(body, tried)
        try:
            response = self.client.chat.completions.with_raw_response.create(
                model=sent["model"], messages=sent["messages"], extra_body=sent
            )
        except openai.APIStatusError as status_error:
            error = ServerError.of(status_error.status_code, status_error.body)
            for workaround in WORKAROUNDS:
                if error.calls_for(workaround.__name__) and workaround(sent) != sent:
                    return self._send(body, tried | {workaround})
            return replace(self._failed(error), retries=_retries(status_error.request))
        except openai.APIConnectionError as lost:
            reason = CallError.TIMED_OUT if isinstance(lost, openai.APITimeoutError) else CallError.UNREACHABLE
            return Reply(error=reason, retries=_retries(lost.request))
        self._adopt(tried)
        return replace(self._read(response.http_response.content), retries=response.retries_taken)

    def _adopt(self, successful: frozenset[Workaround]) -> None:
        """Later calls start with the workarounds that the server has accepted."""
        with self._lock:
            if tools_without_reasoning in successful - self._workarounds:
                self._warn(
                    f"The model {self.settings.model} takes no tools while it reasons, so calls with tools are sent "
                    "with reasoning_effort none. Other calls are unchanged."
                )
            self._workarounds |= successful

    def _read(self, content: bytes) -> Reply:
        """Status 200 may also bring a gateway's error, or a proxy's web page."""
        body: Any = content.decode(errors="replace")
        try:
            body = json.loads(body)
            return _parse_completion(body)
        except (ValueError, LookupError, TypeError, AttributeError):
            return self._failed(ServerError.of(200, body))

    def _failed(self, error: ServerError) -> Reply:
        if fatal := error.as_fatal(str(self.settings.model), self._secrets):
            raise fatal from None
        return Reply(error=error.reason, explanation=error.explanation(self._secrets))


def _retries(last_try: Any) -> int:
    return int(last_try.headers.get("x-stainless-retry-count", 0))


def _parse_completion(completion: Json) -> Reply:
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
