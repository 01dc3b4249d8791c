"""The baselines that are written for these tasks, on a simulated release."""

import pytest

from personaworlds import open_release
from personaworlds.harness.directives import find_directives
from tests.evaluations import run_eval


@pytest.mark.parametrize(("agent", "least", "most"), [("rules", 0.25, 0.7), ("questions-only", -0.1, 0.15)])
def test_it_answers_every_task_and_scores_as_a_baseline_should(agent, least, most, simulated_out, tmp_path):
    results = run_eval(simulated_out, tmp_path, "--agent", agent, "--users", 8).results
    assert set(results["status"]) == {"scored"} and least < results["corrected"].mean() < most


def test_the_recommender_ranks_the_feed_above_chance(simulated_out, tmp_path):
    results = run_eval(simulated_out, tmp_path, "--agent", "recommender", "--types", "feed_ranking").results
    assert len(results) >= 20 and results["corrected"].mean() > 0.03


def test_the_cue_lists_read_which_way_each_directive_of_the_scripts_goes(simulated_out):
    release = open_release(simulated_out)
    said = release.polars("directives").join(release.polars("messages"), on=["user_id", "seq"])
    read = [find_directives([text], "threads")[0].stance for text in said["text"]]
    assert -1 in read and read == [1 if direction == "more" else -1 for direction in said["direction"]]
