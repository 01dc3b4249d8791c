import json

import polars as pl
import pytest

from personaworlds.harness.agents.llm_reader import LlmReader, LongContextAgent, MemoryAgent
from personaworlds.harness.agents.registry import WITH_MODEL
from personaworlds.harness.agents.tool_calling import ToolCallingAgent
from personaworlds.harness.memories.mem0 import load_mem0
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from tests import needs
from tests.evaluations import event, question, run_eval, tiny_release
from tests.fake_models import MemoryCache, calls_tool, error, fake_server, in_turn, says

ANYTHING = says({"choice": 0, "ranking": [1, 0], "text": "", "cites": [], "writes": [], "notes": ["a"], "memory": []})


@pytest.fixture(scope="module")
def tiny(simulated_out, tmp_path_factory):
    return tiny_release(simulated_out, tmp_path_factory.mktemp("tiny") / "release")


def with_model(url, agent="rag"):
    return "--agent", agent, "--model", "m", "--base-url", url, "--set", "embedder=lexical", "--set", "model.retries=0"


def reader(server, **settings):
    return LlmReader(Model(ModelSettings(model="m", base_url=server.url), MemoryCache()), EvalSettings(**settings))


def asked(agent, question):
    for seq in range(40):
        agent.observe(event(seq, "#kayaking" if seq == 3 else "#misc"))
    return agent.answer(question)


def known(received):
    return [int(line.split()[0][1:]) for line in received.data["known"]]


def test_long_context_reads_the_end_of_the_history_and_rag_what_matches():
    with fake_server(lambda _: ANYTHING) as server:
        asked(LongContextAgent(reader(server, context_tokens=100), RetrievalMemory()), question("kayaking", "opera"))
        asked(MemoryAgent(reader(server), RetrievalMemory()), question("kayaking", "opera"))
        asked(MemoryAgent(reader(server, memory_entries=5), RetrievalMemory()), question("kayaking", "opera"))
    assert [known(received) for received in server.received] == [list(range(34, 40)), [3], []]


def test_the_tool_calling_agent_recovers_from_a_bad_call_and_writes():
    write = {"tool": "reply", "platform": None, "seq": 3, "text": "Yes"}
    turns = [calls_tool("feed", limit="many"), calls_tool("search", query="kayaking"), says("Done")]
    with fake_server(in_turn(*turns, says({"text": "Sent", "cites": [3], "writes": [write]}))) as server:
        answer = asked(ToolCallingAgent(reader(server)), question(shape="respond"))
    results = [json.loads(received.body["messages"][-1]["content"]) for received in server.received[1:3]]
    assert "limit" in results[0][0] and results[1] == ["#3 2026-04-01 00:03 instagram view | #kayaking"]
    assert results[1][0] in server.received[-1].data["known"]
    assert answer == {
        "text": "Sent",
        "cites": [3],
        "calls": [{"name": "reply", "arguments": {"seq": 3, "text": "Yes"}}],
    }


def test_a_capped_run_resumes_without_paying_twice(simulated_out, tmp_path):
    with fake_server(lambda _: ANYTHING) as server:
        flags = *with_model(server.url), "--users", 1, "--limit", 12
        capped = run_eval(simulated_out, tmp_path, *flags, "--set", "model.max_calls=5")
        assert len(server.received) <= 5 and capped.summary["counts"]["unanswered"] == 7 and "cap" in capped.err
        spent = len(server.received)
        run_eval(simulated_out, tmp_path, *flags, "--max-tokens", 200)
        assert len(server.received) == spent
        whole = run_eval(simulated_out, tmp_path, *flags).summary
    calls = len(server.received)
    assert whole["counts"]["scored"] == 12 >= calls and whole["tokens"] == {"prompt": 100 * calls, "reply": 20 * calls}


@pytest.mark.parametrize("failure", [error(500), says("I pick the first"), says({"choice": 9})])
def test_a_failed_call_is_an_error_and_never_an_answer(tiny, tmp_path, failure):
    with fake_server(in_turn(failure, ANYTHING)) as server:
        results = run_eval(tiny, tmp_path, *with_model(server.url)).results
    assert results["status"].to_list() == ["error", "scored"]
    assert results.filter(pl.col("status") == "error")["corrected"].to_list() == [None]


@pytest.mark.parametrize("agent", WITH_MODEL)
def test_each_agent_answers_through_a_real_server(tiny, tmp_path, agent, monkeypatch):
    url = needs.llama_url()
    if agent == "mem0":  # Its own instructions are longer than the small model's whole context.
        load_mem0()
        monkeypatch.setattr(
            "mem0.memory.main.ADDITIVE_EXTRACTION_PROMPT", "List one short fact about the user as JSON."
        )
    flags = *with_model(url, agent), "--set", "model.options.temperature=0", "--set", "notes=1"
    # Without the penalty, the small model fills its replies with white space.
    summary = run_eval(tiny, tmp_path, *flags, "--set", "model.options.repeat_penalty=1.5").summary
    assert summary["counts"]["scored"] == 2 and summary["tokens"]["reply"] > 0
    assert summary["model"]["calls"] - sum(summary["model"]["failed_calls"].values()) > (
        1 if agent in ("long-context", "rag") else 2
    )
