"""How agents, memories and gates call a language model."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from personaworlds.harness.answers import CUT_PROMPTS, USAGE_FIELDS
from personaworlds.models.client import Model, Usage
from personaworlds.models.endpoint import api_key
from personaworlds.models.reply_cache import ReplyCache
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.storage.location import Location
from personaworlds.transforms.writing.llm.protocol import CallError, Reply, Request


class OverBudget(Failure):
    """The spending cap is reached. The answers so far are kept."""


class NoAnswer(Exception):
    """The model's reply is unusable. It counts as an error of the task, never as an answer."""


@dataclass
class CallMeter:
    """What the model calls behind one answer used."""

    usage: Usage = field(default_factory=Usage)
    cut_prompts: int = 0
    is_next_prompt_cut: bool = False

    def counts(self) -> dict[str, int]:
        return {name: getattr(self.usage, name) for name in USAGE_FIELDS} | {CUT_PROMPTS: self.cut_prompts}


# All users share one model, and each thread has its own meter.
_meter: ContextVar[CallMeter] = ContextVar("meter")


@contextmanager
def metered() -> Iterator[CallMeter]:
    """Counts what this thread does through `call_model` and `fit_context`."""
    token = _meter.set(meter := CallMeter())
    try:
        yield meter
    finally:
        _meter.reset(token)


def cached_model(settings: ModelSettings, out: Path) -> Model | None:
    """The model that the settings name, if any, with its replies cached in `out`."""
    if not settings.model:
        return None
    api_key(settings)  # Fails now if it is missing.
    return Model(settings, ReplyCache(Location.of(out / "cache")))


def call_model(model: Model, request: Request) -> Reply:
    meter = _meter.get(CallMeter())
    reply = model.ask(request, meter.usage)
    if reply.error == CallError.OVER_BUDGET:
        raise OverBudget
    meter.cut_prompts += meter.is_next_prompt_cut
    meter.is_next_prompt_cut = False
    return reply


def fit_context(texts: Iterable[str], characters: int, rest_follows: bool = False) -> list[str]:
    """The longest prefix of `texts` that fits. If the first text alone is too long, it is truncated.

    The next prompt counts as cut if text is lost. With `rest_follows`, later prompts hold the texts that are left out.
    """
    kept: list[str] = []
    for text in texts:
        if len(text) > characters:
            if not (kept and rest_follows):
                _meter.get(CallMeter()).is_next_prompt_cut = True
            return kept or [text[:characters]]
        kept.append(text)
        characters -= len(text)
    return kept
