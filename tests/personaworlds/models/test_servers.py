"""What servers do that OpenAI's plain reply does not show: errors that last, rejected fields, and truncation."""

import json

import pytest
from pydantic import Field

from personaworlds.models.client import Model
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, ReplySchema, Request, quoting
from tests.fake_models import MemoryCache, Response, calls_tool, error, fake_server, in_turn, says, with_context

KEY = "mine.Zq7-only-for-these-tests"
SEARCH = {"name": "search", "description": "Finds events.", "parameters": {"type": "object"}}
NO_TOOLS = "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
FINE = says({"notes": ["Fine"]})


class Notes(ReplySchema):
    notes: list[str] = Field(json_schema_extra={"maxItems": 3, "items": {"type": "string", "maxLength": 9}})


def question(data=0):
    return Request(quoting("Take notes.", {"data": data}), 20, Notes)


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def model(warnings, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)

    def make(server, cache=None, **settings):
        usual = {"model": "fake", "base_url": server.url, "api_key_env": "TEST_KEY", "concurrency": 1, "retries": 0}
        return Model(ModelSettings(**usual | settings), MemoryCache() if cache is None else cache, warnings.append)

    return make


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "insufficient_quota", "Top up."),
        error(429, "project_spend_limit_exceeded", "Top up."),
        Response({"error": {"type": "insufficient_quota", "code": None, "message": "Top up."}}, 429),
        error(400, message="Your credit balance is too low. Top up."),
        Response("Top up.", 402),
        error(200, "insufficient_quota", "Top up."),
    ],
)
def test_spent_credit_stops_the_run_at_once_and_the_next_goes_on(model, refusal):
    cache = MemoryCache()
    with fake_server(in_turn(*[FINE] * 20, refusal)) as server:
        with pytest.raises(Failure, match=r"quota or credit is used up.*Top up") as stop:
            model(server, cache).ask_all(map(question, range(30)))
        assert (stop.value.exit_status, len(server.received)) == (3, 21)
        server.answer = in_turn(FINE)
        again = model(server, cache)
        again.ask_all(map(question, range(30)))
    assert (again.usage.cache_hits, again.usage.calls, again.uncached_calls) == (20, 10, 0)


def test_a_quota_per_minute_passes(model):
    with fake_server(in_turn(error(429, 429, "You exceeded your current quota. Retry in 2s."), FINE)) as server:
        asked = model(server)
        assert [reply.error for reply in asked.ask_all(map(question, range(2)))] == [CallError.RATE_LIMITED, None]
    assert asked.uncached_calls == 1


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "No seed, please."}},
        [{"error": {"message": "No seed, please."}}],
        {"error": "No seed, please."},
        {"detail": [{"msg": "No seed, please."}]},
        "<h1>No\nseed, please.</h1>\x1b[2J" + "and so on " * 999,
    ],
)
def test_the_servers_explanation_is_shown_once_and_when_the_run_stops(model, warnings, body):
    with fake_server(in_turn(Response(body, 400))) as server, pytest.raises(Failure, match="No seed, please"):
        model(server).ask_all(map(question, range(20)))
    (warning,) = warnings
    assert "HTTP 400" in warning and "No seed, please." in warning
    assert warning.isprintable() and len(warning) < 600


@pytest.mark.parametrize("status", [400, 401, 402, 429, 500])
@pytest.mark.parametrize("quoted", [KEY, f"{KEY[:12]}...", f"min***{KEY[-4:]}", "sk-another", "0123abcd" * 4])
def test_no_explanation_shows_a_key(model, status, quoted):
    with fake_server(in_turn(error(status, message=f"Got Bearer {quoted}, alas"))) as server:
        asked = model(server)
        with pytest.raises(Failure, match=r'"Got Bearer \(hidden\)\.*, alas"'):
            asked.ask(question())
            asked.finish()


def test_tools_go_without_reasoning_where_the_server_demands_it(model, warnings):
    def answer(sent):
        if "tools" not in sent.body:
            return FINE
        return calls_tool("search") if sent.body.get("reasoning_effort") == "none" else error(400, message=NO_TOOLS)

    searches = [Request(quoting("Search.", {"n": n}), 20, tools=[SEARCH]) for n in range(2)]
    with fake_server(answer) as server:
        replies = model(server, options={"reasoning_effort": "low"}).ask_all([*searches, question()])
    assert not any(reply.error for reply in replies)
    assert [sent.body["reasoning_effort"] for sent in server.received] == ["low", "none", "none", "low"]
    assert len(warnings) == 1 and "reasoning_effort none" in warnings[0]


def test_a_token_limit_that_is_a_400_gets_the_right_advice(model):
    too_small = error(400, message="Could not finish the message because max_tokens or model output limit was reached.")
    with fake_server(in_turn(too_small)) as server:
        asked = model(server)
        assert asked.ask(question()).error == CallError.CUT_OFF
    with pytest.raises(Failure, match="raise reasoning_tokens"):
        asked.finish()


@pytest.mark.parametrize(("azure", "tries"), [(True, 2), (False, 3)])
def test_a_schemas_limits_become_words_for_a_server_that_lacks_them(model, azure, tries):
    def answer(sent):
        has_limits = any(f'"{keyword}"' in json.dumps(sent.schema) for keyword in ("maxItems", "maxLength"))
        return error(400, message="Invalid schema: 'maxItems' is not permitted.") if has_limits else FINE

    with fake_server(answer) as server:
        replies = model(server, api_version="2024-10-21" if azure else None).ask_all(map(question, range(2)))
    notes = server.received[-1].schema["schema"]["properties"]["notes"]
    assert (notes["description"], notes["items"]["description"]) == ("maxItems: 3.", "maxLength: 9.")
    assert len(server.received) == tries and not any(reply.error for reply in replies)


@pytest.mark.parametrize(
    "rejection",
    [
        Response([{"error": {"code": 400, "message": 'Unknown name "store": Cannot find field.'}}], 400),
        Response({"detail": [{"type": "extra_forbidden", "loc": ["body", "store"]}]}, 422),
        error(400, message="The body has an unknown field."),
        Response("", 400),
    ],
)
def test_a_server_is_asked_to_store_nothing_unless_it_rejects_the_field(model, warnings, rejection):
    with fake_server(lambda sent: rejection if "store" in sent.body else FINE) as server:
        replies = model(server).ask_all(map(question, range(2)))
    assert [sent.body.get("store") for sent in server.received] == [False, None, None]
    assert not warnings and not any(reply.error for reply in replies)


def test_another_fields_rejection_does_not_turn_storing_on_and_options_may(model):
    unknown = error(400, message="Unsupported parameter: seed.")
    with fake_server(lambda sent: FINE if sent.data["data"] else unknown) as server:
        model(server).ask_all(map(question, range(2)))
        model(server, options={"store": True}).ask(question(1))
    assert [sent.body["store"] for sent in server.received[-2:]] == [False, True]


def test_a_truncated_prompt_is_counted_and_asked_again_of_a_longer_context(model, warnings):
    cache, questions = MemoryCache(), [question("a long walk " * n) for n in (1000, 2000, 3000)]
    with fake_server(with_context(4096, FINE)) as server:
        short = model(server, cache)
        short.ask_all(questions)
        server.answer = with_context(32_000, FINE)
        long = model(server, cache)
        long.ask_all(questions)
    assert (short.usage.truncated_prompts, short.uncached_calls) == (2, 2)
    assert (long.usage.truncated_prompts, long.usage.calls, long.usage.cache_hits) == (0, 2, 1)
    (warning,) = warnings
    assert "4,096 tokens" in warning and "OLLAMA_CONTEXT_LENGTH" in warning


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("internationalization " * 900, 910), ("नमस्ते दुनिया " * 450, 910), ("-" * 9000, 300), ("a " * 9000, 0)],
    ids=["long words", "marks", "rules", "no count"],
)
def test_few_tokens_for_many_characters_are_not_truncation(model, text, tokens):
    with fake_server(in_turn(Response(FINE.body | {"usage": {"prompt_tokens": tokens}}))) as server:
        asked = model(server)
        asked.ask(question(text))
    assert asked.usage.truncated_prompts == 0
