"""Many calls to one model: cached, a few at once, and within a budget."""

import hashlib
import json
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Condition, Lock, Semaphore
from typing import Protocol
from weakref import WeakValueDictionary

from personaworlds.console import counted, warn
from personaworlds.models.endpoint import Endpoint
from personaworlds.models.server_errors import GO_ON
from personaworlds.models.truncation import is_truncated
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, Json, Reply, Request

# The budget is reserved this many calls at a time. It is fixed, so concurrency cannot change which are made.
BATCH_CALLS = 256
# A run stops early once failed calls outnumber the others by this many, so that a few early failures do not stop it.
MAX_EXCESS_FAILURES = 8
# An allowance for the chat template in which a server wraps the messages.
TEMPLATE_TOKENS = 100

# These errors come from the model itself, so they are cached. Any other is the server's, and the next run tries again.
CACHED_ERRORS = (CallError.REFUSED, CallError.CUT_OFF, CallError.INVALID)
HINTS = {
    CallError.REFUSED: "Use a model or a content filter that accepts this text",
    CallError.CUT_OFF: "If the model reasons before it answers, raise reasoning_tokens",
    CallError.INVALID: "Use a model and a server that follow JSON schemas",
    CallError.REJECTED: "Change the options, the model or the server to suit that",
    CallError.RATE_LIMITED: "Lower concurrency or raise retries",
    CallError.SERVER_ERROR: "Check the server and base_url",
    CallError.TIMED_OUT: "Raise timeout_seconds or lower concurrency",
    CallError.UNREACHABLE: "Check base_url, and that the server is running",
}
TRUNCATION_HINT = (
    "Give the server a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH where it runs), "
    "or in eval and study lower context_tokens"
)


@dataclass
class Usage:
    calls: int = 0
    """Sent to the server."""
    retries: int = 0
    cache_hits: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    """Both as the server counted them, over the calls that were sent."""
    failed_calls: Counter[str] = field(default_factory=Counter)
    """By reason, whether sent or cached."""
    truncated_prompts: int = 0
    """Calls whose prompt the server read only in part."""

    def count(self, reply: Reply, cached: bool, truncated: bool = False) -> None:
        if reply.error:
            self.failed_calls[reply.error.value] += 1
        if cached:
            self.cache_hits += 1
            return
        self.calls += 1
        self.truncated_prompts += truncated
        self.retries += reply.retries
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens

    @property
    def excess_failures(self) -> int:
        """How many more calls have failed than have not."""
        return 2 * self.failed_calls.total() - self.calls - self.cache_hits


class Cache(Protocol):
    def get(self, key: str, /) -> bytes | None: ...

    def put(self, key: str, content: bytes, /) -> None: ...


@dataclass(frozen=True)
class Call:
    request: Request
    body: Json
    max_tokens: int
    key: str
    token_bound: int
    """The most tokens that the call can cost, given that no token is shorter than a byte."""

    @staticmethod
    def of(request: Request, settings: ModelSettings) -> "Call":
        body = request.body() | {"model": settings.model} | settings.options
        max_tokens = request.max_tokens + settings.reasoning_tokens
        content = json.dumps([body, max_tokens], sort_keys=True, ensure_ascii=False).encode()
        key = hashlib.sha256(content).hexdigest()
        return Call(request, body, max_tokens, key, len(content) + TEMPLATE_TOKENS + max_tokens)


class Model:
    """A client whose replies are the same for the same requests, order and cache. Call `finish` after the last.

    Threads may share it, and then share its budget and its `concurrency`.
    """

    def __init__(self, settings: ModelSettings, cache: Cache, warn: Callable[[str], None] = warn) -> None:
        self.settings, self.cache, self.usage, self._warn = settings, cache, Usage(), warn
        self.uncached_calls = 0
        """Calls that the next run will send again: the server failed them, or truncated their prompts."""
        self._calls_left, self._tokens_left = settings.max_calls, settings.max_tokens
        self._bad_replies: dict[str, Reply] = {}
        self._endpoint: Endpoint | None = None
        self._fatal: Failure | None = None
        self._explanations: dict[str, str] = {}
        self._lock = Lock()
        self._refunds, self._batches_under_way = Condition(), 0
        self._connections = Semaphore(settings.concurrency)
        self._locks_by_key: WeakValueDictionary[str, Lock] = WeakValueDictionary()

    def ask(self, request: Request, usage: Usage | None = None) -> Reply:
        return self.ask_all([request], usage)[0]

    def ask_all(self, requests: Iterable[Request], usage: Usage | None = None) -> list[Reply]:
        """A reply for each request. The budget goes to the earliest, and equal requests are one call.

        The calls are also counted in `usage`, which tells one caller's from those of other threads.
        """
        calls = [Call.of(request, self.settings) for request in requests]
        waiting = deque({call.key: call for call in calls}.values())
        replies: dict[str, Reply] = {}
        answer = partial(self._answer_in_turn, usage=usage or Usage())
        while batch := self._reserve(waiting):
            unused_tokens = 0
            try:
                with ThreadPoolExecutor(self.settings.concurrency) as threads:
                    for call, reply in zip(batch, threads.map(answer, batch), strict=True):
                        replies[call.key] = reply
                        if reply.prompt_tokens:
                            unused_tokens += call.token_bound - reply.prompt_tokens - reply.reply_tokens
            finally:
                self._refund(unused_tokens)
        return [replies.get(call.key, Reply(error=CallError.OVER_BUDGET)) for call in calls]

    def finish(self) -> None:
        """Fails if most calls did. Only otherwise are the bad replies cached, so a mended server is asked again."""
        self._require_excess_failures_below(1)
        for key, reply in self._bad_replies.items():
            self.cache.put(key, reply.to_bytes())

    def _reserve(self, waiting: deque[Call]) -> list[Call]:
        """Takes the next calls whose `token_bound` fits the budget, and deducts it. `ask_all` refunds unused tokens."""
        batch: list[Call] = []

        def next_fits() -> bool:
            return bool(waiting and self._calls_left and waiting[0].token_bound <= self._tokens_left)

        with self._refunds:
            # Most of what other threads have reserved comes back, so the budget is not spent until they are done.
            self._refunds.wait_for(lambda: not waiting or next_fits() or not self._batches_under_way)
            while len(batch) < BATCH_CALLS and next_fits():
                batch.append(waiting.popleft())
                self._calls_left -= 1
                self._tokens_left -= batch[-1].token_bound
            self._batches_under_way += bool(batch)
        return batch

    def _refund(self, unused_tokens: int) -> None:
        with self._refunds:
            self._tokens_left += unused_tokens
            self._batches_under_way -= 1
            self._refunds.notify_all()

    def _answer_in_turn(self, call: Call, usage: Usage) -> Reply:
        """Waits for an equal call of another thread, to get its reply from the cache as a later call would."""
        with self._lock:
            equal_calls = self._locks_by_key.setdefault(call.key, Lock())
        with equal_calls, self._connections:
            return self._answer(call, usage)

    def _answer(self, call: Call, usage: Usage) -> Reply:
        known = self._cached(call)
        reply = (known or self._send(call)).validated(call.request)
        truncated = is_truncated(call.request, reply)
        if not known and not truncated and reply.error is None:
            self.cache.put(call.key, reply.to_bytes())
        with self._lock:
            for counter in (self.usage, usage):
                counter.count(reply, known is not None, truncated)
            if truncated or reply.error not in (None, *CACHED_ERRORS):
                self.uncached_calls += 1
            elif reply.error and not known:
                self._bad_replies[call.key] = reply
            if truncated:
                self._note_truncation(reply)
            if reply.error and reply.explanation:
                self._note_explanation(reply.error, reply.explanation)
        return reply

    def _cached(self, call: Call) -> Reply | None:
        content = self.cache.get(call.key)
        try:
            reply = Reply.from_bytes(content) if content else self._bad_replies.get(call.key)
        except (ValueError, LookupError, TypeError):  # A damaged entry is asked for again.
            return None
        # Earlier programs cached the replies to truncated prompts.
        return None if reply and is_truncated(call.request, reply) else reply

    def _send(self, call: Call) -> Reply:
        with self._lock:
            if self._fatal:
                raise self._fatal
            self._require_excess_failures_below(MAX_EXCESS_FAILURES)
            self._endpoint = self._endpoint or Endpoint(self.settings, self._warn)
        try:
            return self._endpoint.send(call.body, call.max_tokens)
        except Failure as fatal:
            self._fatal = fatal
            raise

    def _note_truncation(self, reply: Reply) -> None:
        if self.usage.truncated_prompts == 1:
            self._warn(
                f"The server of the model {self.settings.model} truncated a prompt to {reply.prompt_tokens:,} tokens, "
                f"so the model read only part of it. {TRUNCATION_HINT}."
            )

    def _note_explanation(self, reason: CallError, explanation: str) -> None:
        if reason not in self._explanations:
            self._explanations[reason] = explanation
            self._warn(f"A call to the model {self.settings.model} failed ({reason}). {self._advice(reason)}")

    def _advice(self, reason: CallError) -> str:
        return f"{self._explanations.get(reason, '')} {HINTS[reason]}.".lstrip()

    def _require_excess_failures_below(self, limit: int) -> None:
        if self.usage.excess_failures < limit:
            return
        failed = self.usage.failed_calls.most_common()
        advice = self._advice(CallError(failed[0][0]))
        if truncated := self.usage.truncated_prompts:
            advice += f" The server also truncated {counted(truncated, 'prompt')}. {TRUNCATION_HINT}."
        raise Failure(
            f"Most calls to the model {self.settings.model} failed "
            f"({', '.join(f'{count} {reason}' for reason, count in failed)}, "
            f"of {self.usage.calls + self.usage.cache_hits}). {advice} {GO_ON}"
        )
