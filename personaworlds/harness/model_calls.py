"""How agents, memories and gates call a language model."""

from collections.abc import Iterable
from pathlib import Path

from personaworlds.models.client import Model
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


def cached_model(settings: ModelSettings, out: Path) -> Model | None:
    """The model that the settings name, if any, with its replies cached in `out`."""
    if not settings.model:
        return None
    api_key(settings)  # Fails now if it is missing.
    return Model(settings, ReplyCache(Location.of(out / "cache")))


def call_model(model: Model, request: Request) -> Reply:
    reply = model.ask(request)
    if reply.error == CallError.OVER_BUDGET:
        raise OverBudget
    return reply


def fit_context(texts: Iterable[str], characters: int) -> list[str]:
    """The longest prefix of `texts` that fits. If the first text alone is too long, it is truncated."""
    kept: list[str] = []
    for text in texts:
        if len(text) > characters:
            return kept or [text[:characters]]
        kept.append(text)
        characters -= len(text)
    return kept
