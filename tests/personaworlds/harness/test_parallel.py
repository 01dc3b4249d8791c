"""Several users at once: the same results, within the budget, and nothing lost."""

import json
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from personaworlds.harness import evaluate
from personaworlds.harness.model_calls import call_model, fit_context, metered
from personaworlds.models.client import Call, Model
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.protocol import CallError, Request
from tests.evaluations import run_eval
from tests.fake_models import MemoryCache, fake_server, says

SAMPLE = "--users", 4, "--limit", 12
WAIT_SECONDS = 60


def by_prompt(received):
    """A slow reply whose choice and cost depend on the prompt."""
    number = zlib.crc32(json.dumps(received.body["messages"]).encode())
    reply = says({"choice": number % 2, "ranking": [1, 0], "text": "", "cites": [], "writes": []})
    usage = {"prompt_tokens": 1 + number % 200, "completion_tokens": 5}
    return replace(reply, body=reply.body | {"usage": usage}, delay=0.1)


def long_context(server):
    return "--agent", "long-context", "--model", "m", "--base-url", server.url, "--set", "context_tokens=100", *SAMPLE


def request(text):
    return Request([{"role": "user", "content": text}], 10)


class Idle:
    def observe(self, event):
        pass

    def answer(self, question):
        return {"choice": 0, "ranking": [0], "text": "", "prompt_tokens": 10}


class MainThreadOnly(Idle):
    def observe(self, event):
        assert threading.current_thread() is threading.main_thread()


def test_a_model_agent_gets_the_serial_results_also_after_a_cap(simulated_out, tmp_path):
    with fake_server(by_prompt) as server:
        serial = run_eval(simulated_out, tmp_path / "serial", *long_context(server), "--workers", 1)
        assert server.most_at_once == 1
    with fake_server(by_prompt) as server:
        capped = run_eval(simulated_out, tmp_path / "parallel", *long_context(server), "--set", "model.max_calls=5")
        assert len(server.received) == capped.summary["counts"]["scored"] == 5
        parallel = run_eval(simulated_out, tmp_path / "parallel", *long_context(server))
        assert len(server.received) == 12 and server.most_at_once > 1
    assert parallel.results.drop("seconds").equals(serial.results.drop("seconds"))
    assert parallel.summary["cut_prompts"] == 12 and "cut from 12 prompts" in parallel.err


def test_a_users_own_agent_runs_in_threads_only_if_asked(simulated_out, tmp_path):
    assert not evaluate(simulated_out, MainThreadOnly, tmp_path / "a", users=2, limit=4)["errors"]
    assert not run_eval(simulated_out, tmp_path / "b", "--agent", f"{__name__}:MainThreadOnly", *SAMPLE).summary[
        "errors"
    ]
    together = threading.Barrier(3, timeout=WAIT_SECONDS)

    class Waits(Idle):
        def __init__(self):
            self.thread = threading.current_thread()
            together.wait()

        def observe(self, event):
            assert self.thread is threading.current_thread()

    assert not evaluate(simulated_out, Waits, tmp_path / "c", users=3, workers=3)["errors"]
    with pytest.raises(InputError, match="from 1 up"):
        evaluate(simulated_out, Idle, tmp_path / "d", workers=0)


def test_reported_tokens_stop_every_worker(simulated_out, tmp_path):
    flags = "--agent", f"{__name__}:Idle", "--users", 4, "--workers", 3, "--max-tokens", 100
    assert 10 <= run_eval(simulated_out, tmp_path, *flags).summary["counts"]["scored"] <= 12


def test_an_interrupt_loses_no_answer_and_the_run_resumes(simulated_out, tmp_path):
    asked, lock = [], threading.Lock()

    class Interrupted(Idle):
        def answer(self, question):
            with lock:
                asked.append(question["task_id"])
                if len(asked) == 20:
                    assert (tmp_path / "answers.jsonl").read_text().count("\n") >= 17
                    raise KeyboardInterrupt
            return super().answer(question)

    with pytest.raises(KeyboardInterrupt):
        evaluate(simulated_out, Interrupted, tmp_path, users=4, workers=3)
    assert (tmp_path / "answers.jsonl").read_text().count("\n") == len(asked) - 1
    counts = evaluate(simulated_out, Interrupted, tmp_path, users=4, workers=2, resume=True)["counts"]
    assert counts["scored"] == counts["tasks"] == len(asked) - 1


def asked_at_once(server, texts, **settings):
    model = Model(ModelSettings(model="m", base_url=server.url, **settings), MemoryCache())
    with ThreadPoolExecutor(len(texts)) as threads:
        return list(threads.map(model.ask, map(request, texts)))


def test_threads_share_the_concurrency_and_equal_calls():
    with fake_server(by_prompt) as server:
        asked_at_once(server, "aabbccdd", concurrency=2)
    assert len(server.received) == 4 and server.most_at_once <= 2


def test_a_thread_waits_for_the_tokens_that_others_have_reserved():
    """The budget holds one reservation at a time, and three calls of 120 tokens in turn."""
    bound = Call.of(request("a"), ModelSettings(model="m")).token_bound
    with fake_server(lambda _: replace(says("yes"), delay=0.1)) as server:
        replies = asked_at_once(server, "abcde", max_tokens=bound + 2 * 120)
    assert len(server.received) == 3 and [reply.error for reply in replies].count(CallError.OVER_BUDGET) == 2


@pytest.mark.parametrize(
    ("texts", "rest_follows", "cut"),
    [(["ab", "cd"], False, 0), (["abc", "de"], False, 1), (["abc", "de"], True, 0), (["abcde"], True, 1)],
)
def test_a_prompt_counts_as_cut_only_if_text_is_lost(texts, rest_follows, cut):
    with fake_server(lambda _: says("yes")) as server, metered() as meter:
        model = Model(ModelSettings(model="m", base_url=server.url), MemoryCache())
        fit_context(texts, 4, rest_follows)
        for text in "ab":
            call_model(model, request(text))
    assert meter.cut_prompts == cut
