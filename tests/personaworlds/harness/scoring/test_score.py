import re

import numpy as np
import pytest

from personaworlds import open_release
from personaworlds.harness import score
from personaworlds.harness.scoring.score_answer import oracle_answer
from tests.evaluations import keys, score_file
from tests.needs import REPOSITORY


def test_it_scores_as_eval_does_from_polars_or_pandas(simulated_out, tmp_path):
    tasks = keys(simulated_out).head(120)
    guess = {"choice": 0, "ranking": [1, 0], "text": "No idea.", "cites": [3]}
    answers = [oracle_answer(key) | (guess if n % 2 else {}) for n, key in enumerate(tasks.to_dicts())]
    results = score_file(simulated_out, tmp_path / "run", answers).results
    expected = {row["task_id"]: row for row in results.to_dicts()}
    assert results["score"].n_unique() > 3
    for rows in (tasks.to_dicts(), tasks.to_pandas().to_dict("records")):
        for question, answer in zip(rows, answers, strict=True):
            assert score(question, answer).items() <= expected[question["task_id"]].items()


def test_bad_arguments_are_told_apart(simulated_out):
    question = keys(simulated_out).filter(shape="choose").row(0, named=True)
    assert score(question, {"choice": np.int64(question["best"])})["score"] == 1
    for answer in ({"choice": 99}, {"text": "B"}, "B"):
        with pytest.raises(ValueError):
            score(question, answer)
    with pytest.raises(TypeError, match="joined with `answers`"):
        score(open_release(simulated_out).polars("questions").row(0, named=True), {"choice": 0})


def test_the_documented_example_runs(simulated_out, capsys):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (REPOSITORY / "docs/benchmarking.md").read_text("utf-8"))
    exec(example.replace('"out/worlds"', repr(str(simulated_out))), {})
    assert re.fullmatch(r"(\w+ -?[01]\.\d+\n){5}", capsys.readouterr().out)
