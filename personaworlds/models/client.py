"""Many calls to one model: cached, a few at once, and within a budget."""

import hashlib
import json
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Protocol

from personaworlds.models.endpoint import Endpoint
from personaworlds.models.usage import Usage
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, Json, Reply, Request

# The budget is allotted this many calls at a time. It is no setting, so concurrency cannot change who gets what.
WAVE = 256
# A run stops early once failures lead by this much. A few unlucky first calls do not stop it.
HOPELESS_LEAD = 8
# A server wraps the messages in a template of its own.
TEMPLATE_TOKENS = 100

# The model's own answers. Any other error is the server's, and the next run tries again.
FINAL = (CallError.REFUSED, CallError.CUT_OFF, CallError.INVALID)
HINTS = {
    CallError.REFUSED: "Use a model or a content filter that accepts this text",
    CallError.CUT_OFF: "If the model reasons before it answers, raise reasoning_tokens",
    CallError.INVALID: "Use a model and a server that follow JSON schemas",
    CallError.REJECTED: "Check options, and that the server takes JSON schemas and prompts of this length",
    CallError.RATE_LIMITED: "Lower concurrency, and check the account's quota",
    CallError.SERVER_ERROR: "Check the server and base_url",
    CallError.TIMED_OUT: "Raise timeout_seconds or lower concurrency",
    CallError.UNREACHABLE: "Check base_url, and that the server is running",
}


class Cache(Protocol):
    def get(self, key: str, /) -> bytes | None: ...

    def put(self, key: str, content: bytes, /) -> None: ...


@dataclass(frozen=True)
class Call:
    request: Request
    body: Json
    max_tokens: int
    key: str
    most_tokens: int
    """What it can cost at worst: no token is shorter than a byte."""

    @staticmethod
    def of(request: Request, settings: ModelSettings) -> "Call":
        body = request.body() | {"model": settings.model} | settings.options
        max_tokens = request.max_tokens + settings.reasoning_tokens
        content = json.dumps([body, max_tokens], sort_keys=True, ensure_ascii=False).encode()
        key = hashlib.sha256(content).hexdigest()
        return Call(request, body, max_tokens, key, len(content) + TEMPLATE_TOKENS + max_tokens)


class Model:
    """The same requests in the same order, with the same cache, get the same replies. Call `finish` after the last."""

    def __init__(self, settings: ModelSettings, cache: Cache) -> None:
        self.settings, self.cache, self.usage = settings, cache, Usage()
        self._calls_left, self._tokens_left = settings.max_calls, settings.max_tokens
        self._bad_replies: dict[str, Reply] = {}
        self._endpoint: Endpoint | None = None
        self._lock = Lock()

    def ask(self, request: Request) -> Reply:
        return self.ask_all([request])[0]

    def ask_all(self, requests: Iterable[Request]) -> list[Reply]:
        """A reply for each request. The budget goes to the earliest, and equal requests are one call."""
        calls = [Call.of(request, self.settings) for request in requests]
        waiting = deque({call.key: call for call in calls}.values())
        replies: dict[str, Reply] = {}
        while wave := self._allot(waiting):
            with ThreadPoolExecutor(self.settings.concurrency) as threads:
                for call, reply in zip(wave, threads.map(self._answer, wave), strict=True):
                    replies[call.key] = reply
                    if reply.prompt_tokens:
                        self._tokens_left += call.most_tokens - reply.prompt_tokens - reply.reply_tokens
        return [replies.get(call.key, Reply(error=CallError.OVER_BUDGET)) for call in calls]

    def finish(self) -> None:
        """Fails if most calls did. Bad replies are cached only now, so that a mended server is asked again."""
        self._require_lead_below(1)
        for key, reply in self._bad_replies.items():
            self.cache.put(key, reply.to_bytes())

    def _allot(self, waiting: deque[Call]) -> list[Call]:
        """The next calls that fit the budget even at their worst. What they do not use is returned to it."""
        wave: list[Call] = []
        while waiting and len(wave) < WAVE and self._calls_left and waiting[0].most_tokens <= self._tokens_left:
            wave.append(waiting.popleft())
            self._calls_left -= 1
            self._tokens_left -= wave[-1].most_tokens
        return wave

    def _answer(self, call: Call) -> Reply:
        known = self._recall(call.key)
        reply = (known or self._connect().send(call.body, call.max_tokens)).validated(call.request)
        if not known and reply.error is None:
            self.cache.put(call.key, reply.to_bytes())
        with self._lock:
            self.usage.count(reply, cached=known is not None)
            if not known and reply.error in FINAL:
                self._bad_replies[call.key] = reply
        return reply

    def _recall(self, key: str) -> Reply | None:
        content = self.cache.get(key)
        try:
            return Reply.from_bytes(content) if content else self._bad_replies.get(key)
        except (ValueError, LookupError, TypeError):  # A damaged entry is asked for again.
            return None

    def _connect(self) -> Endpoint:
        with self._lock:
            self._require_lead_below(HOPELESS_LEAD)
            self._endpoint = self._endpoint or Endpoint(self.settings)
            return self._endpoint

    def _require_lead_below(self, lead: int) -> None:
        if self.usage.failures_ahead < lead:
            return
        failed = self.usage.failed_calls.most_common()
        raise Failure(
            f"Most calls to the model {self.settings.model} failed "
            f"({', '.join(f'{count} {reason}' for reason, count in failed)}, "
            f"of {self.usage.calls + self.usage.cache_hits}). {HINTS[CallError(failed[0][0])]}. "
            "The good replies are cached: run the same command again to go on."
        )
