"""Who writes the words, and how a language model is reached."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from personaworlds.schemas.settings.section import Pseudonym, Section

CONNECTION = {"base_url", "api_version", "api_key_env", "api_key_uri", "concurrency", "timeout_seconds", "retries"}
"""The settings that say how a model is reached, and not what it is asked. They change no row."""


class ModelSettings(Section):
    """A language model behind OpenAI's chat completions API."""

    model: str | None = Field(None, min_length=1)
    """The model's name, or on Azure the deployment's. Without one, nothing is contacted."""
    base_url: str | None = Field(None, pattern=r"^https?://[^/\s]+\S*$", json_schema_extra={"private": True})
    """A compatible server, such as `http://127.0.0.1:8080/v1` or `https://NAME.openai.azure.com/openai/v1`. Without
    one, `OPENAI_BASE_URL` or else OpenAI."""
    api_version: str | None = None
    """Only for Azure's dated API, with the resource's bare address as `base_url`."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$", json_schema_extra={"private": True})
    """The environment variable that holds the API key. Without one, OpenAI gets `OPENAI_API_KEY`, Azure gets
    `AZURE_OPENAI_API_KEY`, and any other server gets no key."""
    api_key_uri: str | None = Field(None, min_length=1, json_schema_extra={"private": True})
    """A file that holds the API key, used instead of any variable: on Dataflow, a file in a bucket."""
    options: dict[str, JsonValue] = Field({}, json_schema_extra={"private": True})
    """Further fields of every request, such as `temperature` or `reasoning_effort`."""
    reasoning_tokens: int = Field(0, ge=0)
    """Room in each call for a reasoning model to think, beyond the reply."""
    max_calls: int = Field(10_000, ge=0)
    """The most calls in all. Calls that the cache answers count too, so that a rerun is identical."""
    max_tokens: int = Field(20_000_000, ge=0)
    """The most tokens in all, of prompts and replies together."""
    concurrency: int = Field(8, ge=1, le=64)
    """The most calls under way at once, however many workers there are."""
    timeout_seconds: float = Field(120, gt=0)
    """How long to wait for a reply."""
    retries: int = Field(3, ge=0, le=10)
    """Further tries of a call after a rate limit, a server error or a time-out."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.api_version and not self.base_url:
            raise ValueError("api_version needs base_url, the address of the Azure resource")
        if taken := sorted(self.options.keys() & {"model", "messages", "max_tokens", "max_completion_tokens", "n"}):
            raise ValueError(f"options cannot hold {taken[0]}, which the budget and the cache depend on")
        return self


class WriterSettings(ModelSettings):
    """Who writes the words: the built-in scripts, unless `model` is named."""

    phrasebook_lines: int = Field(6, ge=0, le=12)
    """The lines of each kind that the model writes for a topic. 0 turns the phrasebook off, names included."""
    phrasebook_topics: int = Field(300, ge=1)
    """The most topics that the model names and writes lines for: those most claimed in a sample of the users."""
    bespoke_users: int = Field(0, ge=0)
    """The model writes this many users' own words: those with the smallest pseudonyms."""
    bespoke_user_ids: tuple[Pseudonym, ...] = Field((), json_schema_extra={"private": True})
    """The pseudonyms of further users whose own words it writes."""

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if self.model is None and (self.bespoke_users or self.bespoke_user_ids):
            raise ValueError("the bespoke writer needs a model, so set writer.model")
        return self
