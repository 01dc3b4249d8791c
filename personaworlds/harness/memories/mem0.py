"""A memory that runs the mem0 package locally, with telemetry off. Its model calls count towards the spending cap."""

import logging
import os
import re
import tempfile
from datetime import date
from functools import cache
from importlib.util import find_spec
from typing import Any

import polars as pl

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.model_calls import call_model
from personaworlds.models.client import Model
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.event_text import MINUTE
from personaworlds.transforms.text.tags import split_tags
from personaworlds.transforms.topics.embedder import DIMENSIONS, Embedder, unit
from personaworlds.transforms.writing.llm.protocol import ReplySchema, Request

OWNER = {"user_id": "user"}
EXTRACTION_TOKENS = 600
# mem0 ends its prompt with two dates, both the day of the run. Only its hosted service takes an event's own.
PROMPT_DATES = re.compile(r"(## Observation Date\n)\S+(\s+## Current Date\n)\S+(?=\s+# Output:\Z)")


class Extracted(ReplySchema):
    text: str


class Extraction(ReplySchema):
    memory: list[Extracted]


class Mem0Memory:
    """mem0 extracts facts from events with messages. Other events are stored as they are, without a call."""

    def __init__(self, model: Model, embedder: Embedder) -> None:
        # mem0 accepts only providers that it knows, so two are named and then replaced before any use.
        replaced = {"provider": "openai", "config": {"api_key": "none"}}
        store = {"provider": "qdrant", "config": {"path": ":memory:", "embedding_model_dims": DIMENSIONS}}
        config = {"llm": replaced, "embedder": replaced, "vector_store": store, "history_db_path": ":memory:"}
        self._mem0 = load_mem0().Memory.from_config(config)
        self._provider = self._mem0.llm = self._mem0.embedding_model = Mem0Provider(model, embedder)
        self._entries: dict[str, MemoryEntry] = {}

    def add(self, event: Row) -> None:
        from mem0.exceptions import LLMError

        seq, line = event["seq"], event_line(event)
        self._provider.today = event["ts"].date()
        try:
            added = self._mem0.add([{"role": "user", "content": line}], infer=bool(event["messages"]), **OWNER)
        except LLMError as error:  # mem0 wraps every error of a call in this, even `OverBudget`.
            raise (error.__cause__ or error) from None
        for row in added["results"]:
            text = row["memory"] if row["memory"] == line else f"#{seq} {event['ts']:{MINUTE}} {row['memory']}"
            self._entries[row["id"]] = MemoryEntry(text, (seq,))

    def evict(self, keep: int) -> None:
        while len(self._entries) > keep:
            oldest = next(iter(self._entries))
            self._mem0.delete(oldest)
            del self._entries[oldest]

    def search(self, query: str, limit: int) -> list[MemoryEntry]:
        return [self._entries[row["id"]] for row in self._mem0.search(query, top_k=limit, filters=OWNER)["results"]]

    def snapshot(self) -> list[MemoryEntry]:
        return list(self._entries.values())


class Mem0Provider:
    """Our language model and embedder, behind the methods that mem0 calls."""

    def __init__(self, model: Model, embedder: Embedder) -> None:
        self.model, self.embedder = model, embedder
        self.today: date | None = None
        """The date of the event that is being added, by which the model resolves "yesterday" and "next week"."""

    def generate_response(self, messages: list[Row], **_: Any) -> str:
        """Returns the extracted facts as JSON. A failed call returns "", and is counted in the model's usage."""
        *instructions, asked = messages
        dated = asked | {"content": PROMPT_DATES.sub(rf"\g<1>{self.today}\g<2>{self.today}", asked["content"])}
        reply = call_model(self.model, Request([*instructions, dated], EXTRACTION_TOKENS, Extraction))
        return "" if reply.error else str(reply.value.model_dump_json())

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        """The mean of the text's word vectors."""
        words = split_tags(pl.Series(text.split() or [""])).explode().drop_nulls().str.to_lowercase()
        words = words.filter(words.str.contains(r"\p{L}"))
        vectors = self.embedder.embed(words if len(words) else pl.Series(["nothing"]))
        return list(unit(vectors.sum(axis=0, keepdims=True))[0].tolist())

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return [self.embed(text) for text in texts]


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="personaworlds-mem0-")


def load_mem0() -> Any:
    if not find_spec("mem0"):
        raise InputError("The agent mem0 needs the package of that name: pip install 'personaworlds[mem0]'.")
    # Both are read on import, which would otherwise also make a folder in the home directory.
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": _scratch_folder().name}
    import mem0
    from mem0.utils import spacy_models

    if not find_spec("en_core_web_sm"):  # mem0 would download this spaCy model unasked, yet works without it.
        spacy_models._load_failed_full = spacy_models._load_failed_lemma = True  # noqa: SLF001
    logging.getLogger("mem0").setLevel(logging.CRITICAL)
    return mem0
