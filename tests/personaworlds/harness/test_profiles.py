"""Another user's claims in place of the history."""

from pathlib import Path

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.runner import ask
from personaworlds.harness.task_set import select_tasks
from personaworlds.reader.release import files_of
from tests.corrupt import corrupted
from tests.evaluations import run_eval

BEFORE_TWINS = Path(__file__).parents[2] / "formats" / "1"


def test_each_user_of_the_cohort_has_three_twins_from_any_shard(simulated_out):
    release = open_release(simulated_out)
    twins = release.polars("twins")
    assert dict(twins["user_id"].value_counts().iter_rows()) == dict.fromkeys(release.polars("users")["user_id"], 3)
    assert any(
        files_of(release).shard_of(user) != files_of(release).shard_of(twin)
        for user, twin in twins.select("user_id", "twin_id").rows()
    )


@pytest.mark.parametrize("distance", ["nearest", "middle", "far"])
def test_the_profile_is_the_twins_as_of_the_question_and_does_not_name_them(simulated_out, distance):
    task_set, shown = select_tasks(open_release(simulated_out), users=1), []
    twin = task_set.release.polars("twins", task_set.tasks["user_id"][0]).filter(distance=distance)["twin_id"].item()
    begins = task_set.release.polars("claim_states", twin)["valid_from"].sort()
    times = pl.concat([begins.head(1).dt.offset_by("-1s"), begins.tail(1)])

    class Spy:
        observe = shown.append

        def answer(self, question):
            shown.append(question)
            return {}

    list(
        ask(
            AgentSpec("spy", Spy, profile=distance),
            task_set.release,
            task_set.questions.head(2).with_columns(asked_at=times),
        )
    )
    before, after = shown
    claims = task_set.release.world(twin, times[1]).claims
    held = claims.filter(pl.col("state").is_in(["active", "challenged"]), pl.col("withheld_from").is_null())
    assert before["profile"] == []
    assert len(after["profile"]) == len(held) > 0
    assert all(claim in after["profile"] for claim in held.select("kind", "polarity", "statement").to_dicts())
    assert twin not in str(shown) and distance not in after


def test_a_user_without_that_twin_has_errors_and_no_scores(simulated_out, tmp_path):
    sql = "DELETE FROM twins WHERE distance = 'far' AND user_id = (SELECT min(user_id) FROM twins)"
    release = corrupted(simulated_out / "1.0.0", tmp_path / "release", sql)
    run = run_eval(release, tmp_path / "run", "--agent", "random", "--profile", "far", "--users", 2)
    assert run.results.select("user_id", "status").unique().sort("user_id")["status"].to_list() == ["error", "scored"]
    assert "no far twin" in run.err


def test_a_release_from_before_twins_says_so(tmp_path):
    run = run_eval(BEFORE_TWINS, tmp_path / "run", "--agent", "evidence", "--profile", "nearest", status=2)
    assert "Build it again" in run.err and not run.folder.exists()
