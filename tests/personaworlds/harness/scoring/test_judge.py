import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.scoring.judge import grade_responses
from personaworlds.harness.task_set import FREE, select_tasks
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from tests import needs
from tests.evaluations import keys, run_eval, score_file
from tests.fake_models import MemoryCache, error, fake_server, says


def verdict(fits=True, **flaws):
    return says({"fits": fits, "restrained": True, "leaks": False, "stale": False} | flaws)


def fair(received):
    return verdict(received.data["good_response"] in received.data["response"])


def judged_by(server):
    return "--judge", "j", "--base-url", server.url, "--set", "judge.retries=0", "--limit", 12


def error_rates(run):
    return {kind: row["error_rate"] for kind, row in run.summary["judge"]["trial"].items()}


def test_a_fair_judge_passes_its_trial_and_the_oracle(simulated_out, tmp_path):
    with fake_server(fair) as server:
        run = run_eval(simulated_out, tmp_path, "--agent", "oracle", *judged_by(server))
    assert error_rates(run) == {"right": 0, "vague": 0, "wrong": 0} and "WARNING" not in run.err
    assert (run.summary["form"], run.summary["overall"]) == ("free", 1)


def test_a_judge_that_passes_vague_and_wrong_answers_is_exposed_and_silence_still_fails(simulated_out, tmp_path):
    with fake_server(lambda _: verdict()) as server:
        run = run_eval(simulated_out, tmp_path, "--agent", "random", *judged_by(server))
    assert error_rates(run)["vague"] == 1 and error_rates(run)["wrong"] > 0.5
    assert "passed 100% of" in run.err and "did badly" in run.err
    assert run.results["score"].to_list() == [0] * 12


@pytest.mark.parametrize("failure", [error(400), says("Looks good to me")])
def test_a_failed_judge_is_no_pass(simulated_out, tmp_path, failure):
    asked = select_tasks(open_release(simulated_out), limit=12, form=FREE).tasks["task_id"]
    answers = [{"task_id": task_id, "text": "zzz" if n < 3 else "yyy"} for n, task_id in enumerate(asked)]
    with fake_server(lambda received: failure if received.data["response"] == "zzz" else fair(received)) as server:
        results = score_file(simulated_out, tmp_path / "run", answers, *judged_by(server)).results
    assert results.select("status", "score").rows() == [("error", None)] * 3 + [("scored", 0)] * 9


def test_a_leak_or_any_flaw_fails_a_response(simulated_out):
    key = keys(simulated_out).filter(pl.col("must_not_use").list.len() > 0).row(0, named=True)
    flaws = {"a": {}, "b": {"stale": True}, "c": {"leaks": True}, "d": {"restrained": False}}
    with fake_server(lambda received: verdict(**flaws[received.data["response"]])) as server:
        judge = Model(ModelSettings(model="j", base_url=server.url), MemoryCache())
        grades = grade_responses(judge, [({"text": text}, key) for text in [*flaws, key["must_not_use"][0]]])
    assert [grade["score"] for grade in grades] == [1, 0, 0, 0, 0] and len(server.received) == 4


def test_the_free_form_hides_the_options_and_is_never_compared_with_the_closed(simulated_out, tmp_path):
    questions = select_tasks(open_release(simulated_out), form=FREE).questions
    assert set(questions["shape"]) == {"respond"} and questions["options"].list.len().max() == 0
    run_eval(simulated_out, tmp_path / "closed", "--agent", "oracle", "--limit", 4)
    with fake_server(fair) as server:
        flags = "--agent", "oracle", "--against", tmp_path / "closed", *judged_by(server)
        assert "another form" in run_eval(simulated_out, tmp_path / "free", *flags, status=2).err


def test_a_real_server_gives_a_verdict(simulated_out):
    settings = ModelSettings(model="small", base_url=needs.llama_url(), options={"temperature": 0})
    key = keys(simulated_out).filter(shape="choose").row(0, named=True)
    (grade,) = grade_responses(Model(settings, MemoryCache()), [({"text": key["reference"]}, key)])
    assert grade["score"] in (0, 1)
