import polars as pl
import pytest

from personaworlds.harness.scoring.comparison import compare_runs
from personaworlds.harness.scoring.means import MIN_TYPE_TASKS
from personaworlds.harness.scoring.results import OUTCOME, missing_score
from personaworlds.harness.scoring.summary import summarize


def results(*rows, small=()):
    """From (user, type, corrected), where None is an error."""
    tasks = pl.DataFrame([row[:2] for row in rows], ["user_id", "type"], orient="row").with_row_index("task_id")
    outcomes = [
        {"status": "error", "error": "x", "counted": 0}
        if c is None
        else {"status": "scored", "corrected": c, "counted": c}
        for *_, c in rows
    ]
    sizes = MIN_TYPE_TASKS - pl.col("type").is_in(list(small)).cast(int)
    tasks = tasks.with_columns(n_platforms=pl.col("task_id") % 2, pair_id=pl.lit(None, str), type_tasks=sizes)
    return tasks.hstack(pl.from_dicts(outcomes, OUTCOME))


def test_every_type_weighs_the_same_and_an_error_counts_as_chance():
    report = summarize(results(("a", "x", 1), ("a", "x", 1), ("b", "x", -1), ("b", "y", 0), ("b", "z", None)))
    assert report["by_type"] == {"x": pytest.approx(1 / 3), "y": 0, "z": 0}
    assert (report["overall"], report["answered"]["overall"]) == pytest.approx((1 / 9, 1 / 6))
    assert report["by_platforms"] == {"0": 0, "1": 0.5}
    assert (report["counts"]["scored"], report["counts"]["error"]) == (4, 1)
    assert report["intervals"]["by_type"] == {"x": [-1, 1], "y": None, "z": None}


def test_overall_leaves_out_small_types_unless_there_are_no_others():
    rows = ("a", "x", 1), ("b", "x", 1), ("a", "y", 0), ("b", "y", 0)
    report = summarize(results(*rows, small="y"))
    assert (report["overall"], report["intervals"]["overall"], report["answered"]["overall"]) == (1, [1, 1], 0.5)
    assert (report["small_types"], report["by_type"]["y"]) == ({"y": MIN_TYPE_TASKS - 1}, 0)
    assert summarize(results(*rows, small="xy"))["overall"] == 0.5


@pytest.mark.parametrize(
    ("shape", "chance", "variant", "is_judged", "expected"),
    [
        ("choose", 0.5, "act", False, 0),
        ("rank", 0.7, None, False, 0),
        ("respond", 0, None, False, 0),
        ("respond", 0.2, None, False, -0.25),
        ("choose", 0.5, "act", True, -1),
        ("choose", 0.25, None, True, 0),
    ],
)
def test_no_answer_is_worth_a_guess_or_a_wrong_open_answer(shape, chance, variant, is_judged, expected):
    assert missing_score({"shape": shape, "chance": chance, "variant": variant}, is_judged) == expected


def test_intervals_follow_the_number_of_users_and_not_of_tasks():
    def interval(users, copies):
        return summarize(results(*[(f"{u:03}", "x", u % 2) for u in range(users)] * copies))["intervals"]["overall"]

    assert interval(100, 1) == interval(100, 10) == pytest.approx([0.4, 0.6], abs=0.015)
    assert interval(400, 1) == pytest.approx([0.45, 0.55], abs=0.01)


def test_agents_are_compared_on_the_same_rows():
    skips_hard = results(("a", "x", 0.5), ("a", "x", None), ("a", "x", 1))
    compared = compare_runs(skips_hard, results(("a", "x", 1), ("a", "x", 0.5)))
    assert (compared["tasks"], compared["this"]["overall"], compared["difference"]["overall"]) == (2, 0.25, -0.5)
    assert (compared["answered"]["tasks"], compared["answered"]["other"]["overall"]) == (1, 1)
