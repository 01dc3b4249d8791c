import polars as pl
import pytest

from personaworlds.harness.scoring.results import OUTCOME
from personaworlds.harness.scoring.summary import compare_runs, summarize


def results(*rows):
    """From (user, type, corrected), where None is an error."""
    tasks = pl.DataFrame([row[:2] for row in rows], ["user_id", "type"], orient="row").with_row_index("task_id")
    outcomes = [
        {"status": "error", "error": "x"} if c is None else {"status": "scored", "corrected": c} for *_, c in rows
    ]
    return tasks.with_columns(n_platforms=pl.col("task_id") % 2).hstack(pl.from_dicts(outcomes, OUTCOME))


def test_every_type_weighs_the_same_and_errors_weigh_nothing():
    report = summarize(results(("a", "x", 1), ("a", "x", 1), ("b", "x", -1), ("b", "y", 0), ("b", "z", None)))
    assert report["by_type"] == {"x": pytest.approx(1 / 3), "y": 0}
    assert report["overall"] == pytest.approx(1 / 6)
    assert report["by_platforms"] == {"0": 0, "1": 0.5}
    assert (report["counts"]["scored"], report["counts"]["error"]) == (4, 1)
    assert report["intervals"]["by_type"] == {"x": [-1, 1], "y": None}


def test_intervals_follow_the_number_of_users_and_not_of_tasks():
    def interval(users, copies):
        return summarize(results(*[(f"{u:03}", "x", u % 2) for u in range(users)] * copies))["intervals"]["overall"]

    assert interval(100, 1) == interval(100, 10) == pytest.approx([0.4, 0.6], abs=0.015)
    assert interval(400, 1) == pytest.approx([0.45, 0.55], abs=0.01)


def test_agents_are_compared_on_the_same_rows():
    """One of them fails on the hard task, which would give it the better mean."""
    skips_hard = results(("a", "x", 0.5), ("a", "x", None))
    answers_all = results(("a", "x", 1), ("a", "x", -1)).with_columns(agent=pl.lit("worker"))
    assert summarize(skips_hard)["overall"] > summarize(answers_all)["overall"]
    compared = compare_runs(skips_hard, answers_all)
    assert (compared["tasks"], compared["other"]["overall"], compared["difference"]["overall"]) == (1, 1, -0.5)
