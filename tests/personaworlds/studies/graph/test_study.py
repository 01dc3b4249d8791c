import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.labelled_tasks import PREFERENCE_TYPES, RECALL_TYPES
from personaworlds.harness.task_set import select_tasks
from personaworlds.storage.location import Location
from personaworlds.studies.graph.study import ARMS, score_arms, tabulate
from personaworlds.studies.outputs import STUDY
from tests import builds
from tests.corrupt import corrupted
from tests.evaluations import run_eval


def test_leads_are_paired_and_every_type_weighs_the_same():
    # The graph's score and every other arm's. User b does worse than a throughout, and the graph's lead is the same.
    tasks = [("reversal", 100, 1.0, 0.0), ("post_alert", 200, 1.0, 1.0), ("post_alert", 300, 0.0, 0.0)]
    rows = [
        {"user_id": user, "task_id": f"{user}{events}", "type": name, "events": events, "memory": arm, "budget": 300}
        | {"score": (own if arm == "graph" else other) - handicap, "tokens": 30.0}
        for user, handicap in (("a", 0), ("b", 1))
        for name, events, own, other in tasks
        for arm in ARMS
    ]
    tables = tabulate(pl.DataFrame(rows)).tables
    flat = tables["budgets"].filter(memory="flat").row(0, named=True)
    assert [flat[name] for name in ("score_low", "score", "score_high")] == pytest.approx([-0.75, -0.25, 0.25])
    assert [flat[name] for name in ("lead_low", "lead", "lead_high")] == pytest.approx([0.5] * 3)
    assert tables["history"].select("events", "tasks", "over_flat").rows() == [(100, 2, 1), (200, 2, 0), (300, 2, 0)]


def test_the_study_keeps_to_its_budgets_and_answers_as_the_agent_does(simulated_out, tmp_path):
    types = ["personal_reply", "post_alert", "feed_ranking", "false_memory"]
    rows = score_arms(select_tasks(open_release(simulated_out), types, users=1))
    assert rows.filter(pl.col("tokens") > pl.col("budget")).is_empty()
    run = run_eval(simulated_out, tmp_path, "--agent", "graph", "--users", 1, "--types", ",".join(types))
    studied = dict(rows.filter(memory="graph", budget=1000).select("task_id", "score").rows())
    assert dict(run.results.select("task_id", "corrected").rows()) == studied
    assert len(set(studied.values())) > 1


def test_the_command_writes_its_tables_and_plot(simulated_out, tmp_path):
    result = builds.run("study", "graph", simulated_out, "--out", tmp_path, "--users", 2)
    assert result.status == 0, result.err
    assert STUDY.at(Location.of(tmp_path)).paths() == ["budgets.csv", "history.csv", "plot.svg", "types.csv"]
    recall = pl.read_csv(tmp_path / "budgets.csv").filter(about="recall", budget=1000)
    scores = dict(recall.select("memory", "score").rows())
    assert min(scores["graph"], scores["retrieval"]) > scores["flat"] == 0


def test_a_release_without_its_types_is_refused(simulated_out, tmp_path):
    release = corrupted(
        simulated_out / "1.0.0",
        tmp_path / "r",
        f"DELETE FROM questions WHERE type IN {PREFERENCE_TYPES + RECALL_TYPES}",
    )
    result = builds.run("study", "graph", release, "--out", tmp_path / "out")
    assert result.status == 2
    assert "no tasks on tastes or on chats" in result.err
