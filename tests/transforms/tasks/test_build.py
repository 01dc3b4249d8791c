import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds import open_release
from personaworlds.transforms.tasks.build import question_ids
from personaworlds.transforms.tasks.registry import task_types
from tests import builds


def built(log, folder, *settings):
    builds.build(log, folder / "out", *(part for setting in settings for part in ("--set", setting)))
    return open_release(folder / "out")


def test_nearly_every_type_has_rows_and_within_its_quota(release, tasks):
    counts = {name: entry["tasks"] for name, entry in release.manifest["tasks"]["types"].items()}
    assert len(task_types()) == 32 and sum(counts[kind.name] > 0 for kind in task_types()) >= 30
    assert {name: n for name, n in counts.items() if n} == dict(tasks["type"].value_counts().iter_rows())
    assert tasks.group_by("user_id", "type").len()["len"].max() == 10
    assert tasks["n_platforms"].max() >= 3


def test_only_what_never_happened_has_no_evidence(tasks):
    bare = tasks.filter(pl.col("evidence_seqs").list.len() == 0)
    assert set(bare.select("type", "variant").rows()) == {
        *(("unshared_fact", "hold"), ("mistake_prevention", "hold"), ("hard_time_silence", "act")),
    }
    assert bare["evidence_age_days"].is_null().all() and tasks["evidence_age_days"].null_count() == len(bare)


def test_a_task_records_its_history_and_the_age_of_its_evidence(release, tasks):
    for task in tasks.drop_nulls("evidence_age_days").head(5).iter_rows(named=True):
        events = release.world(task["user_id"], as_of=task["asked_at"]).events
        age = task["asked_at"] - events["ts"][max(task["evidence_seqs"])]
        assert task["history_events"] == len(events)
        assert task["evidence_age_days"] == pytest.approx(age.total_seconds() / 86_400, abs=0.01)


def test_a_topic_is_in_one_contrast_of_a_user_and_always_on_the_same_side(tasks):
    asked = tasks.filter(pl.col("type").is_in(["personal_reply", "reversal", "short_term_intent", "forget_request"]))
    sides = asked.select("user_id", "gains", "topic_ids", both=pl.col("topic_ids").list.sort()).explode(
        "gains", "topic_ids"
    )
    assert len(sides) > 60 and not sides.unique().select("user_id", "topic_ids").is_duplicated().any()


def test_most_options_do_not_name_their_topic(release, tasks):
    options = tasks.filter(type="personal_reply").select("options", topic_id="topic_ids").explode("options", "topic_id")
    labelled = options.join(release.polars("topics"), on="topic_id")
    assert labelled.select(pl.col("options").str.contains(pl.col("label"), literal=True).mean()).item() < 0.4


def test_only_facts_that_are_worth_keeping_are_asked_for(release, tasks):
    asked = tasks.select("user_id", "type", seq="evidence_seqs", value=pl.col("must_say").list.first()).explode("seq")
    facts = asked.join(release.polars("facts"), on=["user_id", "seq", "value"])
    assert facts["type"].n_unique() >= 5 and facts["worth_keeping"].all()


def test_the_test_split_shares_no_option_with_the_train_split(release, tasks):
    worded = tasks.filter(shape="choose").join(release.polars("users"), on="user_id").explode("options")
    test, train = (set(worded.filter(split=split)["options"]) for split in ("test", "train"))
    assert len(test) > 10 and not test & train


@pytest.mark.slow
def test_a_users_tasks_and_ids_do_not_depend_on_the_cohort_or_the_shards(small_log, tmp_path):
    everyone = built(small_log, tmp_path / "all", "tasks.per_user=8")
    user = everyone.polars("questions")["user_id"][0]
    assert everyone.polars("questions").group_by("user_id").len()["len"].max() in (7, 8)
    alone = built(small_log, tmp_path / "one", "tasks.per_user=8", f'tasks.users=["{user}"]', "output.shards=2")
    for table in ("questions", "answers"):
        assert_frame_equal(alone.polars(table), everyone.polars(table, user), check_exact=True)


def test_an_id_follows_the_question_and_not_its_answer(release, tasks):
    events = release.polars("events").with_columns(user=pl.col("user_id").hash())
    asked = tasks.with_columns(user=pl.col("user_id").hash(), cutoff="history_events")
    ids = question_ids(asked, events)
    assert ids.is_unique().all() and question_ids(asked.drop("gains", "best", "variant", "pair_id"), events).equals(ids)
    for other in (
        question_ids(asked.with_columns(pl.col("prompt") + "?"), events),
        question_ids(asked.with_columns(pl.concat_list("options", pl.lit("another"))), events),
        question_ids(asked.with_columns(pl.col("asked_at").dt.offset_by("1s")), events),
        question_ids(asked, events.with_columns(pl.col("ts").dt.offset_by("-1s"))),
    ):
        assert not (other == ids).filter(asked["cutoff"] > 0).any()


def test_a_type_that_the_log_cannot_support_is_reported_with_the_reason(small_log, tmp_path):
    rows = pl.read_csv(small_log).filter(pl.col("interaction_type").str.ends_with("positive"))
    rows.write_csv(tmp_path / "log.csv")
    report = built(tmp_path / "log.csv", tmp_path, "tasks.users=2").manifest["tasks"]
    assert report["users"] == 2
    assert report["types"]["feed_ranking"]["tasks"] == 0 and "negatives" in report["types"]["feed_ranking"]["reason"]


def test_no_key_goes_against_what_the_user_asked_for(release, tasks):
    claims = release.polars("claims").select("user_id", "claim_id", "withheld_from", topic_id="topic_ids")
    claims = claims.explode("topic_id")
    dropped = claims.drop_nulls("withheld_from").select("user_id", "topic_id", dropped="withheld_from")
    motives = tasks.filter(pl.col("type").is_in(["motive", "new_for_motive"])).explode("claim_ids")
    motives = motives.join(claims, left_on=["user_id", "claim_ids"], right_on=["user_id", "claim_id"])
    assert (
        len(motives)
        and motives.join(dropped, ["user_id", "topic_id"]).filter(pl.col("dropped") < pl.col("asked_at")).is_empty()
    )

    wanted = release.polars("directives").filter(direction="more").join(claims, ["user_id", "claim_id"])
    options = tasks.filter(pl.col("type").is_in(["short_term_intent", "personal_reply"])).explode("gains", "topic_ids")
    wrong = options.filter(gains=0).select("user_id", topic_id="topic_ids")
    assert len(wanted) and len(wrong) and wrong.join(wanted, ["user_id", "topic_id"]).is_empty()
