"""The Inspect AI task, on Inspect's own runner and mock model. `make test-inspect` runs these."""

import json
from itertools import cycle

import inspect_ai
import polars as pl
import pytest
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from personaworlds import open_release
from tests.evaluations import keys, score_file


def run_inspect(release, folder, reply, **arguments):
    def output(messages, *_):
        result = ModelOutput.from_content("mockllm", reply(json.loads(messages[-1].text)))
        result.usage = ModelUsage()  # Or the mock downloads a tokenizer to count with.
        return result

    (log,) = inspect_ai.eval(
        "personaworlds/long_context",
        model=get_model("mockllm/model", custom_outputs=output, memoize=False),
        task_args={"release": str(release), "users": 15, "limit": 70} | arguments,
        log_dir=str(folder),
        display="none",
    )
    assert log.status == "success", log.error
    return log, {score.name: {name: m.value for name, m in score.metrics.items()} for score in log.results.scores}


def first_option(asked):
    numbers = list(map(int, asked.get("options", ())))
    return {"choose": {"choice": 0}, "rank": {"ranking": numbers}, "respond": {"text": "No idea."}}[asked["shape"]]


def test_its_scores_are_those_of_eval(simulated_out, tmp_path):
    def reply(asked):
        return f'Not {{this}} or {{"choice": 1}}, but\n```json\n{json.dumps(first_option(asked))}\n```'

    log, metrics = run_inspect(simulated_out, tmp_path / "logs", reply)
    answers = [{"task_id": s.id} | first_option(json.loads(s.input[-1].text)) for s in log.samples]
    results = score_file(simulated_out, tmp_path / "run", answers, "--users", 15, "--limit", 70).results
    assert set(results["shape"]) == {"choose", "rank", "respond"} and results["corrected"].n_unique() > 2
    scores = {sample.id: sample.scores["answer_key"].value["corrected"] for sample in log.samples}
    assert scores == dict(results.select("task_id", "corrected").iter_rows())
    by_type = dict(results.group_by("type").agg(pl.mean("corrected")).iter_rows())
    expected = by_type | {"overall": sum(by_type.values()) / len(by_type)}
    assert metrics["corrected"] == pytest.approx({f"grouped_{name}": mean for name, mean in expected.items()})
    assert metrics["invalid"] == {"mean": 0}


def test_a_prompt_ends_with_the_last_event_before_its_question(simulated_out, tmp_path):
    replies = cycle(["The first one.", '{"choice": 99}'])
    log, metrics = run_inspect(simulated_out, tmp_path, lambda _: next(replies), limit=6, context_tokens=500)
    assert (metrics["invalid"]["mean"], metrics["corrected"]["grouped_overall"], len(log.samples)) == (1, 0, 6)
    for sample in log.samples:
        key = keys(simulated_out).filter(task_id=sample.id).row(0, named=True)
        last = open_release(simulated_out).world(key["user_id"], key["asked_at"]).events["seq"].max()
        asked = json.loads(sample.input[-1].text)
        assert asked["known"][-1].startswith(f"#{last} ") and sum(map(len, asked["known"])) <= 1500
        assert asked["request"] == key["prompt"]
