import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds import open_release
from personaworlds.transforms.tasks.registry import task_types
from tests import builds


def built(log, folder, *settings):
    builds.build(log, folder / "out", *(part for setting in settings for part in ("--set", setting)))
    return open_release(folder / "out")


def test_every_type_has_rows_within_its_quota(release, tasks):
    counts = {name: entry["tasks"] for name, entry in release.manifest["tasks"]["types"].items()}
    assert len(task_types()) == 20 and all(counts[kind.name] for kind in task_types())
    assert counts == dict(tasks["type"].value_counts().iter_rows())
    assert tasks.group_by("user_id", "type").len()["len"].max() == 10
    assert tasks["n_platforms"].max() >= 3


def test_only_what_never_happened_has_no_evidence(tasks):
    bare = tasks.filter(pl.col("evidence_seqs").list.len() == 0)
    assert set(bare["variant"]) == {"hold"}
    assert set(bare["type"]) == {"unshared_fact", "false_memory", "mistake_prevention"}


def test_holding_back_forbids_the_topic_that_acting_would_offer(tasks):
    held = tasks.filter(pl.col("type").is_in(["forget_request", "reversal", "short_term_intent"]), variant="hold")
    for task in held.iter_rows(named=True):
        assert any(phrase in task["options"][1 - task["best"]] for phrase in task["must_not_use"])


@pytest.mark.slow
def test_a_users_tasks_and_ids_do_not_depend_on_the_cohort_or_the_shards(small_log, tmp_path):
    everyone = built(small_log, tmp_path / "all", "tasks.per_user=15")
    user = everyone.polars("questions")["user_id"][0]
    assert everyone.polars("questions").group_by("user_id").len()["len"].max() in (14, 15)
    alone = built(small_log, tmp_path / "one", "tasks.per_user=15", f'tasks.users=["{user}"]', "output.shards=2")
    for table in ("questions", "answers"):
        assert_frame_equal(alone.polars(table), everyone.polars(table, user), check_exact=True)


def test_a_type_that_the_log_cannot_support_is_reported_with_the_reason(small_log, tmp_path):
    rows = pl.read_csv(small_log).filter(pl.col("interaction_type").str.ends_with("positive"))
    rows.write_csv(tmp_path / "log.csv")
    report = built(tmp_path / "log.csv", tmp_path, "tasks.users=2").manifest["tasks"]
    assert report["users"] == 2
    assert report["types"]["feed_ranking"]["tasks"] == 0 and "negatives" in report["types"]["feed_ranking"]["reason"]
