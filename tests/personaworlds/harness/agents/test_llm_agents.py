import json

import polars as pl
import pytest

from personaworlds.harness.agents.llm_reader import LlmReader, LongContextAgent, MemoryAgent
from personaworlds.harness.agents.registry import WITH_MODEL
from personaworlds.harness.agents.tool_calling import ToolCallingAgent
from personaworlds.harness.memories.mem0 import load_mem0
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.model_calls import NoAnswer
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from tests import needs
from tests.evaluations import event, question, run_eval, tiny_release
from tests.fake_models import MemoryCache, calls_tool, error, fake_server, in_turn, says, with_context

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


def test_a_search_that_was_all_reasoning_is_an_error_but_a_wordy_one_is_over():
    with fake_server(in_turn(says("", finish="length"), says("Let me see", finish="length"), ANYTHING)) as server:
        with pytest.raises(NoAnswer, match="cut_off"):
            asked(ToolCallingAgent(reader(server)), question("kayaking", "opera"))
        assert asked(ToolCallingAgent(reader(server)), question("kayaking", "opera")) == {"choice": 0}


def test_spent_credit_stops_a_run_without_scores_and_the_next_goes_on(tiny, tmp_path):
    with fake_server(in_turn(ANYTHING, error(429, "insufficient_quota", "Top up."), ANYTHING)) as server:
        stopped = run_eval(tiny, tmp_path, *with_model(server.url), status=3)
        assert "Top up." in stopped.err and not (tmp_path / "summary.json").exists()
        assert run_eval(tiny, tmp_path, *with_model(server.url)).summary["counts"]["scored"] == 2
    assert len(server.received) == 3


def test_a_short_run_of_rejected_calls_shows_why(tiny, tmp_path):
    with fake_server(in_turn(error(400, message="No seed, please."))) as server:
        assert "No seed, please." in run_eval(tiny, tmp_path, *with_model(server.url), status=3).err


def test_scores_from_truncated_prompts_carry_a_warning_until_they_are_made_again(simulated_out, tmp_path):
    with fake_server(with_context(4096, ANYTHING)) as server:
        flags = *with_model(server.url, "long-context"), "--users", 1, "--limit", 2
        for _ in range(2):
            run = run_eval(simulated_out, tmp_path, *flags)
            assert run.summary["truncated_prompts"] == 2 and "truncated 2 prompts" in run.err
        server.answer = with_context(64_000, ANYTHING)
        run = run_eval(simulated_out, tmp_path, *flags, "--restart")
    assert (run.summary["truncated_prompts"], len(server.received)) == (0, 4) and "truncated" not in run.err


@pytest.mark.parametrize("agent", WITH_MODEL)
def test_each_agent_answers_through_a_real_server(tiny, tmp_path, agent, monkeypatch):
    url = needs.llama_url()
    if agent == "mem0":  # Its own instructions are longer than the small model's whole context.
        load_mem0()
        monkeypatch.setattr("mem0.memory.main.ADDITIVE_EXTRACTION_PROMPT", 'Reply with only this JSON: {"memory": []}')
    flags = *with_model(url, agent), "--set", "model.options.temperature=0", "--set", "notes=1"
    # Without the penalty, the small model fills its replies with white space.
    summary = run_eval(tiny, tmp_path, *flags, "--set", "model.options.repeat_penalty=1.5").summary
    assert summary["counts"]["scored"] == 2 and summary["tokens"]["reply"] > 0
    assert summary["model"]["calls"] - sum(summary["model"]["failed_calls"].values()) > (
        1 if agent in ("long-context", "rag") else 2
    )
