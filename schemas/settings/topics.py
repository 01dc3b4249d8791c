"""How topics are learned."""

from typing import Literal

from pydantic import ConfigDict, Field

from personaworlds.schemas.settings.section import Section
from personaworlds.schemas.tables.topics import ITEM_KINDS

LEXICAL = "lexical"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class TopicsSettings(Section):
    """How topics are learned."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    embedder: str = Field(default=DEFAULT_EMBEDDER, min_length=1, json_schema_extra={"private": True})
    """A Hugging Face model (`NAME` or `NAME@REVISION`) or a local folder that holds `tokenizer.json` and
    `onnx/model.onnx`, or `lexical`, which compares spellings, needs no download and serves any language."""
    lexical_fallback: bool = True
    """If the model cannot be downloaded, warn and use `lexical`, which finds other topics. Off, the build stops."""
    taxonomy: str | None = Field(default=None, json_schema_extra={"private": True})
    """A file of categories to use instead of the built-in ones."""
    overrides: str | None = Field(default=None, json_schema_extra={"private": True})
    """A CSV file that renames, merges, blocks or flags topics. `personaworlds topics --draft` starts one."""
    min_items: int = Field(default=3, ge=2)
    """The fewest items that make a topic. A large corpus raises it by itself."""
    item_kind: Literal[ITEM_KINDS] | None = None  # type: ignore[valid-type]
    """What the items are, which sets the wording of topics' names and of claims. By default the texts decide."""
    from_: str | None = Field(default=None, alias="from", json_schema_extra={"private": True})
    """A release whose topics are reused, so that topic ids and labels stay the same."""
