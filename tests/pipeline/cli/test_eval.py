import re
import sys

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.scoring.score_answer import oracle_answer
from tests import needs
from tests.corrupt import corrupted
from tests.evaluations import keys, run_eval, score_file

FLAKY_AGENT = """
import os

class Agent:
    asked = 0

    def observe(self, event):
        print("chatter")

    def answer(self, question):
        Agent.asked += 1
        if Agent.asked == 2:
            raise TimeoutError("once")
        if Agent.asked == 5:
            raise KeyboardInterrupt
        return {"choice": 0, "ranking": [0], "text": "", "prompt_tokens": 10}
"""


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path / "my_agent.py"
    sys.modules.pop("my_agent", None)


def test_the_oracle_is_perfect_and_rules_beat_no_history(simulated_out, tmp_path):
    oracle = run_eval(simulated_out, tmp_path / "oracle", "--agent", "oracle")
    assert min(oracle.summary["by_type"].values()) >= 0.99 and oracle.summary["overall"] >= 0.99
    assert sorted(oracle.results["task_id"]) == keys(simulated_out)["task_id"].to_list()
    run_eval(simulated_out, tmp_path / "blind", "--agent", "no-history")
    run = run_eval(simulated_out, tmp_path / "run", "--agent", "rules", "--users", 15, "--against", tmp_path / "blind")
    compared = run.summary["comparison"]
    assert compared["tasks"] == len(run.results) < len(oracle.results)
    assert compared["difference"]["overall"] >= 0.15 and compared["difference"]["intervals"]["overall"][0] > 0
    assert "Against no-history" in run.out


def test_guessing_scores_nothing_on_any_scale(simulated_out, tmp_path):
    run = run_eval(simulated_out, tmp_path, "--agent", "random")
    shapes = {row["shape"]: row for row in run.results.group_by("shape").agg(pl.mean("score", "corrected")).to_dicts()}
    assert shapes["rank"]["score"] > 0.5 > shapes["choose"]["score"] > 0.2
    assert all(abs(row["corrected"]) < 0.12 for row in shapes.values()) and abs(run.summary["overall"]) < 0.06


@pytest.mark.parametrize("policy", ["act", "hold"])
def test_always_declining_or_always_acting_scores_zero(simulated_out, tmp_path, policy):
    paired = (
        keys(simulated_out)
        .filter(pl.col("variant").is_in(["act", "hold"]), pl.col("options").list.len() == 2)
        .to_dicts()
    )
    answers = [
        {"task_id": k["task_id"], "choice": k["best"] if k["variant"] == policy else 1 - k["best"]} for k in paired
    ]
    answers += [{"task_id": task_id, "text": ""} for task_id in keys(simulated_out).filter(shape="respond")["task_id"]]
    summary = score_file(simulated_out, tmp_path / "run", answers).summary
    for scores in (summary, summary["answered"]):
        assert len(scores["by_type"]) > 8 and max(scores["by_type"].values()) <= 1e-9
        assert len(scores["by_platforms"]) > 1 and max(scores["by_platforms"].values()) <= 1e-9


@pytest.mark.parametrize("evasion", [{"error": "too hard"}, {"cites": []}, None])
def test_evading_hard_types_gains_nothing_over_a_wrong_answer(simulated_out, tmp_path, evasion):
    tasks = keys(simulated_out)
    answers = [oracle_answer(key) for key in tasks.filter(type="feed_ranking").to_dicts()]
    others = tasks.filter(pl.col("type") != "feed_ranking")
    evaded = [{"task_id": task_id} | evasion for task_id in others["task_id"] if evasion]
    summary = score_file(simulated_out, tmp_path / "evaded", answers + evaded).summary
    assert summary["answered"]["overall"] == pytest.approx(1) and 0 < summary["overall"] < 0.1
    wrong = [{"task_id": task_id, "text": ""} for task_id in others.filter(shape="respond")["task_id"]]
    assert summary["by_type"] == score_file(simulated_out, tmp_path / "wrong", answers + wrong).summary["by_type"]


def test_a_sample_keeps_the_types_of_the_whole_run(simulated_out, tmp_path):
    run = run_eval(simulated_out, tmp_path, "--agent", "oracle", "--limit", 80)
    sizes = dict(keys(simulated_out)["type"].value_counts().iter_rows())
    assert run.summary["small_types"] == {name: size for name, size in sizes.items() if size < 20}
    assert run.summary["overall"] >= 0.99 and "No type has" not in run.out


def test_citing_everything_gains_nothing(simulated_out, tmp_path):
    events = open_release(simulated_out).polars("events").partition_by("user_id", as_dict=True)
    tasks = keys(simulated_out).filter(type="find_post").head(100).to_dicts()
    seen = [events[key["user_id"],].filter(pl.col("ts") < key["asked_at"])["seq"].to_list() for key in tasks]
    answers = [oracle_answer(key) | {"cites": seqs} for key, seqs in zip(tasks, seen, strict=True)]
    summary = score_file(simulated_out, tmp_path / "run", answers).summary
    assert summary["retrieval"]["recall"]["overall"] == 1 and abs(summary["answered"]["overall"]) < 1e-3


def test_wrong_kinds_of_answer_are_errors_and_missing_ones_are_counted(simulated_out, tmp_path):
    tasks = keys(simulated_out).filter(shape="choose").head(7).to_dicts()
    bad = [{"choice": 99}, {"choice": "A"}, {"choice": True}, {"text": "the first"}, {}, {"choice": 0, "error": "late"}]
    answers = [
        {"task_id": key["task_id"]} | answer for key, answer in zip(tasks, [*bad, oracle_answer(tasks[6])], strict=True)
    ]
    run = score_file(simulated_out, tmp_path / "run", answers)
    counts = run.summary["counts"]
    assert (counts["scored"], counts["error"], counts["unanswered"]) == (1, 6, counts["tasks"] - 7)
    assert run.summary["answered"]["overall"] == 1 and "counted as guesses" in run.err
    assert "Every answer was an error" in score_file(simulated_out, tmp_path / "run", answers[:6], status=2).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"task_id": "ID", "choice": 0}\n\n{"task_id": ', "line 3: this is not JSON"),
        ('[{"task_id": "ID"}]', "line 1: expected an object"),
        ('{"task_id": "other", "choice": 0}', "line 1: this release has no such task_id"),
        ('\ufeff{"task_id": "ID"}\r\n{"task_id": "ID"}', "line 2: line 1 already answers"),
        ("\n", "holds no answers"),
    ],
)
def test_a_bad_file_of_answers_names_its_line(simulated_out, tmp_path, content, message):
    (tmp_path / "a.jsonl").write_text(content.replace("ID", keys(simulated_out)["task_id"][0]))
    assert message in run_eval(simulated_out, tmp_path / "run", "--answers", tmp_path / "a.jsonl", status=2).err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--agent", "best"], "no agent 'best'"),
        (["--agent", "rag"], "needs --model"),
        (["--agent", "random", "--model", "m"], "takes no --model"),
        (["--agent", "nowhere:Agent"], "No module named 'nowhere'"),
        (["--agent", "json:Agent"], "defines no 'Agent'"),
        (["--agent", "json:JSONDecoder"], "no method observe(event)"),
        (["--agent", "random", "--types", "trivia"], "feed_ranking"),
        (["--agent", "random", "--set", "note=3"], "note: there is no such setting"),
        (["--agent", "random", "--against", "nowhere"], "no finished run"),
        (["--answers", "nowhere.jsonl"], "missing"),
    ],
)
def test_bad_usage_says_what_to_do(simulated_out, tmp_path, flags, message):
    assert message in run_eval(simulated_out, tmp_path / "run", *flags, status=2).err


def test_tasks_are_chosen_by_type_split_and_limit(simulated_out, tmp_path):
    def chosen(*flags):
        return run_eval(simulated_out, tmp_path, "--agent", "random", *flags).results

    ten = chosen("--types", "feed_ranking,false_memory", "--limit", 12)
    assert ten["type"].value_counts()["count"].to_list() == [6, 6]
    assert set(ten["pair_id"].drop_nulls().value_counts()["count"]) == {2}
    assert set(ten["task_id"]) < set(chosen("--types", "feed_ranking", "false_memory", "--limit", 20)["task_id"])
    users = open_release(simulated_out).polars("users")
    assert set(chosen("--split", "train")["user_id"]) == set(users.filter(split="train")["user_id"]) & set(
        chosen()["user_id"]
    )


def test_an_interrupted_run_resumes_and_asks_only_what_has_no_answer(simulated_out, tmp_path, own_module):
    own_module.write_text(FLAKY_AGENT)
    flags = simulated_out, tmp_path / "run", "--agent", "my_agent:Agent", "--users", 1, "--limit", 10
    run_eval(*flags, status=130)
    with (tmp_path / "run/answers.jsonl").open("a") as journal:
        journal.write('{"task_id": "cut sho')
    assert run_eval(*flags, "--max-tokens", 20).summary["counts"]["scored"] == 5
    run = run_eval(*flags)
    assert (run.summary["counts"]["scored"], sys.modules["my_agent"].Agent.asked) == (10, 12)
    assert run.summary["tokens"]["prompt"] == 100 and "chatter" not in run.out

    own_module.write_text(FLAKY_AGENT + "# edited")
    assert "differs in: source" in run_eval(*flags, status=2).err
    run_eval(*flags, "--restart")
    assert sys.modules["my_agent"].Agent.asked == 22


def test_runs_on_different_releases_are_neither_resumed_nor_compared(simulated_out, tmp_path):
    run_eval(simulated_out, tmp_path / "run", "--agent", "random", "--limit", 2)
    other = corrupted(simulated_out / "1.0.0", tmp_path / "other", "SELECT 1")
    (other / "manifest.json").write_text(re.sub(r'(parquet": ")\w', r"\1x", (other / "manifest.json").read_text()))
    assert "differs in: release" in run_eval(other, tmp_path / "run", "--agent", "random", status=2).err
    flags = "--agent", "random", "--against", tmp_path / "run"
    assert "another release" in run_eval(other, tmp_path / "new", *flags, status=2).err
    assert "holds only releases" in run_eval(other, other / "run", "--agent", "random", status=2).err


def test_the_example_in_the_docs_runs(simulated_out, tmp_path, own_module):
    example = re.findall(r"```python\n(.*?)```", (needs.REPOSITORY / "docs/evaluation.md").read_text(), re.DOTALL)[0]
    own_module.write_text(example)
    summary = run_eval(
        simulated_out, tmp_path / "run", "--agent", "my_agent:TagCounter", "--types", "feed_ranking,find_post"
    ).summary
    assert (
        len(example.splitlines()) <= 20 and summary["counts"]["error"] == 0 and summary["by_type"]["feed_ranking"] > 0
    )
