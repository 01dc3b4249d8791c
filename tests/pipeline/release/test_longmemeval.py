import json
from datetime import datetime

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.transforms.exports.longmemeval import instances
from tests.builds import run
from tests.evaluations import keys

# From LongMemEval's README.
FIELDS = {"question_id", "question_type", "question", "answer", "question_date", "answer_session_ids"}
HAYSTACK = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
TYPES = {"temporal-reasoning", "knowledge-update", "multi-session"}
TYPES |= {f"single-session-{kind}" for kind in ("user", "assistant", "preference")}
DATE = "%Y/%m/%d (%a) %H:%M"


def export(release, out, *arguments):
    result = run("export", release, "--format", "longmemeval", "--out", out, *arguments)
    assert result.status == 0, result.err
    return json.loads((out / "longmemeval.json").read_text("ascii"))


def test_each_question_has_the_history_before_it_with_its_evidence_marked(simulated_out, tmp_path):
    exported = export(simulated_out, tmp_path, "--users", 6, "--limit", 60)
    release, tasks = open_release(simulated_out), {key["task_id"]: key for key in keys(simulated_out).to_dicts()}
    assert len(exported) == 60 and len({instance["question_type"] for instance in exported}) >= 3
    assert any(instance["question_id"].endswith("_abs") for instance in exported)
    for instance in exported:
        key = tasks[instance["question_id"].removesuffix("_abs")]
        assert instance.keys() == FIELDS | {*HAYSTACK, "task_type"} and instance["question_type"] in TYPES
        assert instance["question"] == key["prompt"] and key["reference"] in instance["answer"]
        assert instance["question_date"] == key["asked_at"].strftime(DATE)
        assert not (instance["question_id"].endswith("_abs") and instance["answer_session_ids"])

        past = release.polars("events", key["user_id"]).filter(pl.col("ts") < key["asked_at"])
        starts = past.group_by("session").agg(pl.min("ts")).sort("session")["ts"]
        assert instance["haystack_dates"] == [datetime.strftime(start, DATE) for start in starts]
        cited = past.filter(pl.col("seq").is_in(key["evidence_seqs"]))["session"]
        assert {int(name.rpartition("_")[2]) for name in instance["answer_session_ids"]} == set(cited)
        for name, _, turns in zip(*map(instance.get, HAYSTACK), strict=True):
            assert {turn["role"] for turn in turns} <= {"user", "assistant"}
            assert {"has_answer" in turn for turn in turns} == {"answer" in name}
            assert any(turn.get("has_answer") for turn in turns) == (name in instance["answer_session_ids"])


def test_a_session_is_cut_at_the_question(simulated_out):
    task = keys(simulated_out).filter(shape="choose").head(1)
    times = (task["asked_at"].dt.offset_by(by).item().isoformat() for by in ("-1us", "0us", "1m"))
    turns = [{"role": "user", "content": str(n), "timestamp": t, "seq": n, "session": 0} for n, t in enumerate(times)]
    (instance,) = instances(map(json.dumps, turns), task)
    assert [turn["content"] for turns in instance["haystack_sessions"] for turn in turns] == ["0"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("longmemeval", "--types", "feed_ranking"), "no rankings"),
        (("longmemeval", "--types", "nothing"), "no tasks of the type"),
        (("jsonl", "--limit", 3), "are for --format longmemeval"),
    ],
)
def test_flags_that_leave_nothing_or_do_nothing_are_refused(simulated_out, tmp_path, arguments, cause):
    result = run("export", simulated_out, "--out", tmp_path / "out", "--format", *arguments)
    assert (result.status, cause in result.err, (tmp_path / "out").exists()) == (2, True, False), result.err
