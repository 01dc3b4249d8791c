"""What was spent on a model."""

from collections import Counter
from dataclasses import dataclass, field

from personaworlds.transforms.writing.llm.protocol import Reply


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

    def count(self, reply: Reply, cached: bool) -> None:
        if reply.error:
            self.failed_calls[reply.error.value] += 1
        if cached:
            self.cache_hits += 1
            return
        self.calls += 1
        self.retries += reply.retries
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens

    @property
    def excess_failures(self) -> int:
        """How many more calls have failed than have not."""
        return 2 * self.failed_calls.total() - self.calls - self.cache_hits
