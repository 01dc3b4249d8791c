"""Other forms of a request, for servers that reject the usual one. `server_errors.toml` says when each is needed."""

from collections.abc import Callable, Collection

from personaworlds.transforms.writing.llm.protocol import Json

Workaround = Callable[[Json], Json]

# Our schemas' keywords that Azure and some others do not take. llama.cpp enforces them, which small models need.
LIMIT_KEYWORDS = ("minItems", "maxItems", "maxLength")


def newer_limit_name(body: Json) -> Json:
    """Ollama ignores the newer name, and OpenAI's reasoning models reject the older."""
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}


def tools_without_reasoning(body: Json) -> Json:
    """Leaving `reasoning_effort` out would not do, as some models reason by default."""
    return body | {"reasoning_effort": "none"} if "tools" in body else body


def schema_without_limits(body: Json) -> Json:
    declared = body.get("response_format", {}).get("json_schema")
    if not declared:
        return body
    declared = declared | {"schema": _limits_in_words(declared["schema"])}
    return body | {"response_format": body["response_format"] | {"json_schema": declared}}


def without_store(body: Json) -> Json:
    return {name: value for name, value in body.items() if (name, value) != ("store", False)}


WORKAROUNDS: tuple[Workaround, ...] = (newer_limit_name, tools_without_reasoning, schema_without_limits, without_store)


def adapted(body: Json, chosen: Collection[Workaround]) -> Json:
    for workaround in WORKAROUNDS:
        if workaround in chosen:
            body = workaround(body)
    return body


def _limits_in_words(schema: Json) -> Json:
    """The schema with each limit moved into a description, where the model still reads it."""
    plain = {name: value for name, value in schema.items() if name not in LIMIT_KEYWORDS}
    if limits := [f"{name}: {schema[name]}." for name in LIMIT_KEYWORDS if name in schema]:
        plain["description"] = " ".join([schema.get("description", ""), *limits]).strip()
    if "items" in plain:
        plain["items"] = _limits_in_words(plain["items"])
    for group in plain.keys() & {"properties", "$defs"}:
        plain[group] = {name: _limits_in_words(part) for name, part in plain[group].items()}
    return plain
