import json
import socket
import subprocess
import sys

import pytest
from pydantic import ValidationError

from personaworlds.models.client import Model
from personaworlds.models.endpoint import api_key
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, Reply, ReplySchema, Request, quoting
from tests.fake_models import MemoryCache, Response, calls_tool, error, fake_server, in_turn, says

SECRET = "sk-a-key-that-is-only-for-tests"
SEARCH = {"name": "search", "description": "Finds events.", "parameters": {"type": "object"}}


class City(ReplySchema):
    city: str


PARIS = says({"city": "Paris"})


def question(n=0):
    return Request(quoting("Name the capital.", {"n": n}), max_tokens=20, schema=City)


def model(server, cache=None, **settings):
    settings = {"model": "fake", "base_url": server.url} | settings
    return Model(ModelSettings(**settings), MemoryCache() if cache is None else cache)


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


def test_a_structured_reply_is_asked_for_strictly_and_validated():
    with fake_server(in_turn(PARIS)) as server:
        reply = model(server, options={"temperature": 0}, reasoning_tokens=5).ask(question())
    sent = server.received[0]
    assert reply.value == City(city="Paris")
    assert (sent.path, sent.body["max_tokens"], sent.body["temperature"]) == ("/v1/chat/completions", 25, 0)
    assert sent.schema["strict"] and sent.schema["schema"]["additionalProperties"] is False


@pytest.mark.parametrize("text", ['```json\n{"city": "Paris"}\n```', '<think>Hm.</think> {"city": "Paris", "why": 1}'])
def test_a_wrapped_reply_is_unwrapped(text):
    with fake_server(in_turn(says(text))) as server:
        assert model(server).ask(question()).value.city == "Paris"


def test_text_and_tool_calls_make_a_conversation():
    asking = [{"role": "user", "content": "Hello"}]
    with fake_server(in_turn(calls_tool("search", words="tea"), says(" Tea. "), calls_tool("erase"))) as server:
        agent = model(server)
        first = agent.ask(Request(asking, 20, tools=[SEARCH]))
        result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "[]"}
        second = agent.ask(Request([*asking, first.message(), result], 20, tools=[SEARCH]))
        unknown_tool = agent.ask(Request(asking, 21, tools=[SEARCH]))
        assert agent.ask(Request(asking, 20, tools=[SEARCH])) == first
    assert server.received[1].body["messages"][1]["tool_calls"][0]["function"]["arguments"] == '{"words": "tea"}'
    assert (second.text, unknown_tool.error, len(server.received)) == ("Tea.", CallError.INVALID, 3)


@pytest.mark.parametrize(
    ("response", "error", "tries"),
    [
        (error(429), CallError.RATE_LIMITED, 2),
        (error(500), CallError.SERVER_ERROR, 2),
        (error(400), CallError.REJECTED, 1),
        (error(400, "content_filter"), CallError.REFUSED, 1),
        (says(None, refusal="I can't."), CallError.REFUSED, 1),
        (says("", finish="content_filter"), CallError.REFUSED, 1),
        (says('{"city": "Par', finish="length"), CallError.CUT_OFF, 1),
        (says("Paris, of course."), CallError.INVALID, 1),
        (says({"town": "Paris"}), CallError.INVALID, 1),
        (says('{"city": "\ud83d"}'), CallError.INVALID, 1),
        (says(" \n" * 50), CallError.INVALID, 1),
        (Response("<html>Sign in</html>"), CallError.SERVER_ERROR, 1),
        (Response({"choices": []}), CallError.SERVER_ERROR, 1),
    ],
)
def test_each_failure_has_its_reason_and_only_passing_ones_are_retried(response, error, tries):
    with fake_server(in_turn(response)) as server:
        asked = model(server, retries=1)
        assert asked.ask(question()).error == error
    assert (len(server.received), asked.usage.retries, asked.usage.failed_calls) == (tries, tries - 1, {error: 1})


def test_a_silent_server_times_out():
    with fake_server(in_turn(Response(PARIS.body, delay=30))) as server:
        assert model(server, timeout_seconds=0.2, retries=0).ask(question()).error == CallError.TIMED_OUT


def test_a_port_that_takes_no_connection_is_unreachable():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        settings = ModelSettings(model="fake", base_url=f"http://127.0.0.1:{held.getsockname()[1]}/v1", retries=0)
        assert Model(settings, MemoryCache()).ask(question()).error == CallError.UNREACHABLE


def test_a_retry_waits_as_long_as_the_server_asks():
    with fake_server(in_turn(error(429, retry_after=1), error(500), PARIS)) as server:
        reply = model(server).ask(question())
    assert (reply.value.city, reply.retries) == ("Paris", 2)
    assert server.received[1].at - server.received[0].at >= 1


def test_a_server_that_rejects_max_tokens_gets_the_newer_name():
    unsupported = error(400, message="Use 'max_completion_tokens' instead.")
    with fake_server(lambda sent: unsupported if "max_tokens" in sent.body else PARIS) as server:
        replies = model(server, concurrency=1).ask_all([question(0), question(1)])
    assert [reply.error for reply in replies] == [None, None]
    assert [sent.body.get("max_completion_tokens") for sent in server.received] == [None, 20, 20]


def test_concurrency_is_bounded_and_replies_keep_their_order():
    with fake_server(lambda sent: Response(says({"city": str(sent.data["n"])}).body, delay=0.1)) as server:
        replies = model(server, concurrency=3).ask_all(question(n % 9) for n in range(12))
    assert [reply.value.city for reply in replies] == [str(n % 9) for n in range(12)]
    assert len(server.received) == 9
    assert 2 <= server.most_at_once <= 3


@pytest.mark.parametrize("budget", [{"max_calls": 4}, {"max_tokens": 880}])
def test_a_budget_goes_to_the_same_calls_whatever_the_cache_and_concurrency(budget):
    cache = MemoryCache()
    with fake_server(in_turn(PARIS)) as server:
        first = model(server, cache, **budget)
        replies = first.ask_all(map(question, range(12)))
        assert model(server, cache, concurrency=1, **budget).ask_all(map(question, range(12))) == replies
    assert [reply.error for reply in replies] == [None] * 4 + [CallError.OVER_BUDGET] * 8
    assert (len(server.received), first.usage.prompt_tokens, first.usage.reply_tokens) == (4, 400, 80)


def test_the_cache_keeps_the_models_answers_but_not_the_servers_failures():
    cache, responses = MemoryCache(), [PARIS, PARIS, PARIS, says("No."), error(500)]
    with fake_server(lambda sent: responses[sent.data["n"]]) as server:
        for _ in range(2):
            asked = model(server, cache, retries=0)
            asked.ask_all(map(question, range(5)))
            asked.finish()
        assert (asked.usage.cache_hits, asked.usage.calls, server.received[-1].data) == (4, 1, {"n": 4})
        for other in (model(server, cache, model="other"), model(server, MemoryCache.fromkeys(cache, b"{"))):
            assert other.ask(question()).value.city == "Paris" and other.usage.calls == 1


def test_a_run_of_failures_stops_early_and_a_mended_server_is_asked_again():
    cache = MemoryCache()
    with fake_server(in_turn(PARIS, says("No."))) as server:
        with pytest.raises(Failure, match=r"Most calls .* \(9 invalid, of 10\)"):
            model(server, cache, concurrency=1).ask_all(map(question, range(100)))
        assert len(server.received) == 10
        server.answer = in_turn(PARIS)
        mended = model(server, cache)
        assert not any(reply.error for reply in mended.ask_all(map(question, range(10))))
    assert mended.usage.cache_hits == 1


def test_a_short_run_fails_at_its_end_if_most_calls_did():
    with fake_server(in_turn(PARIS, says("{", finish="length"))) as server:
        asked = model(server)
        asked.ask_all(map(question, range(3)))
    with pytest.raises(Failure, match="reasoning_tokens"):
        asked.finish()


def test_a_key_goes_only_where_it_was_meant_to_and_is_kept_nowhere(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    cache = MemoryCache()
    with fake_server(in_turn(PARIS, PARIS, error(401, message=f"Bad key {SECRET}"))) as server:
        model(server).ask(question())
        model(server, cache, api_key_env="OPENAI_API_KEY").ask(question())
        with pytest.raises(InputError, match="did not accept the API key") as refusal:
            model(server, api_key_env="OPENAI_API_KEY").ask(question())
    assert [SECRET in str(sent.headers) for sent in server.received] == [False, True, True]
    assert len(cache) == 1 and SECRET not in f"{cache}{refusal.value}"


@pytest.mark.parametrize(
    ("base_url", "variable"),
    [(None, "OPENAI_API_KEY"), ("https://example.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY")],
)
def test_each_vendor_needs_its_own_key(base_url, variable, monkeypatch):
    settings = ModelSettings(model="any", base_url=base_url)
    with pytest.raises(InputError, match=f" {variable}"):
        api_key(settings)
    monkeypatch.setenv(variable, SECRET)
    assert api_key(settings) == SECRET


def test_azures_dated_api_gets_its_path_and_header(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", SECRET)
    with fake_server(in_turn(PARIS)) as server:
        model(server, base_url=server.url.removesuffix("/v1"), api_version="2024-10-21").ask(question())
    sent = server.received[0]
    assert sent.path == "/openai/deployments/fake/chat/completions?api-version=2024-10-21"
    assert (sent.headers["api-key"], sent.body["max_completion_tokens"]) == (SECRET, 20)


@pytest.mark.parametrize(
    "settings", [{"api_key_env": SECRET}, {"base_url": "localhost"}, {"options": {"n": 3}}, {"api_version": "1"}]
)
def test_unsound_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        ModelSettings(**settings)


def test_the_client_library_is_not_imported_until_a_call_is_sent():
    program = "import sys, personaworlds.models.client; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_cache_entries_keep_their_released_form():
    entry = (
        b'{"text": "", "tool_calls": [], "miss": "refused", "prompt_tokens": 9, "reply_tokens": 0, "retries": 0, '
        b'"value": null}'
    )
    reply = Reply.from_bytes(entry)
    assert reply == Reply(error=CallError.REFUSED, prompt_tokens=9)
    assert json.loads(reply.to_bytes()) == json.loads(entry)
