from unittest import mock

import polars as pl
import pytest

from personaworlds import Release, open_release
from personaworlds.pipeline.release.topic_list import draft_overrides, list_topics
from tests import builds
from tests.logs import as_csv, write


def test_the_list_has_each_topic_s_size_claims_and_samples(simulated_out):
    release, lines = open_release(simulated_out), builds.run("topics", simulated_out, "--samples", 2).out.splitlines()
    top = release.polars("topics").sort("n_events", "topic_id", descending=[True, False]).row(0, named=True)
    claims = release.polars("claims").filter(pl.col("topic_ids").list.contains(top["topic_id"]), kind="interest")
    texts = release.polars("item_topics").filter(topic_id=top["topic_id"]).join(release.polars("items"), on="item_id")
    assert lines[2].startswith(top["label"])
    assert lines[3].startswith(f"  {top['n_items']:,} items, {top['n_events']:,} events, {len(claims)} claim")
    assert lines[4:7] == [*(f"  - {text}" for text in texts.sort("item_id")["text"][:2]), ""]


def test_parents_are_listed_by_label(simulated_out):
    release = open_release(simulated_out)
    topics = release.polars("topics").with_columns(parent_ids=pl.lit([0, 1]), claimable=False)
    with mock.patch.object(Release, "polars", side_effect=[topics, release.polars("topic_overrides")]):
        _, _, name, sizes, *_ = builds.run("topics", simulated_out).out.splitlines()
    assert name.endswith("supports no claim)") and sizes.endswith("part of {}; {}".format(*topics["label"]))


def test_a_draft_replaces_no_file_and_stays_out_of_releases(simulated_out, tmp_path):
    own = write(tmp_path / "own.csv", "mine")
    for file, problem in [(own, "never overwritten"), (simulated_out / "new.csv", "holds only releases")]:
        result = builds.run("topics", simulated_out, "--draft", file)
        assert result.status == 2 and problem in result.err
    assert own.read_text() == "mine"


def test_a_draft_holds_no_formula_or_control_code(simulated_out):
    listed = list_topics(open_release(simulated_out), 1).head(1)
    draft = draft_overrides(listed.with_columns(learned_label=pl.lit("=1+1"), samples=pl.lit(["@a\x1b[2J"])))
    assert pl.read_csv(draft).select("topic", "samples").row(0) == ("'=1+1", "'@a [2J")


def disjoint_topics(release):
    """Topics that are not sensitive and share no item, the busiest first."""
    topics, item_topics = list_topics(release, 1).filter(~pl.col("sensitive")), release.polars("item_topics")
    taken, chosen = set(), []
    for topic in topics["topic_id"]:
        if taken.isdisjoint(items := item_topics.filter(topic_id=topic)["item_id"]):
            taken.update(items)
            chosen.append(topic)
    return topics.filter(pl.col("topic_id").is_in(chosen))


@pytest.mark.slow
def test_overrides_shape_the_next_version_and_hold_when_its_topics_are_reused(small_log, tmp_path):
    out, file = tmp_path / "out", tmp_path / "overrides.csv"
    builds.build(small_log, out)
    assert builds.run("topics", out, "--draft", file).status == 0
    before = disjoint_topics(open_release(out))
    builds.build(small_log, out, "--set", f"topics.overrides={file}")
    assert open_release(out).polars("topics").equals(open_release(out / "1.0.0").polars("topics"))

    kept, merged, blocked, flagged = before["label"][:4]
    lines = [[kept.upper(), "our pick"], [merged, "", kept], [blocked, "", "", "yes"], [flagged, "", "", "", "yes"]]
    write(file, as_csv([*lines, ["no such", "x"]], ["topic", "rename_to", "merge_into", "block", "sensitive"]))
    warning = builds.build(small_log, out, "--set", f"topics.overrides={file}").err
    assert f"{file}, line 6: no topic is called 'no such'" in warning
    release = open_release(out)
    after = release.polars("topics")[before["topic_id"][:4]]
    assert after["label"][0] == "our pick" and after["sensitive"].to_list() == [False, False, False, True]
    assert after["n_items"][:3].to_list() == [before["n_items"][:2].sum(), 0, 0]
    assert f"our pick  (learned as {kept})" in builds.run("topics", out).out
    assert release.manifest["settings"]["topics"]["overrides"] == "(withheld)"

    builds.run("topics", out, "--draft", tmp_path / "again.csv")
    settings = (f"--set=topics.from={out}", f"--set=topics.overrides={tmp_path / 'again.csv'}")
    assert "no topic is called" not in builds.build(small_log, tmp_path / "reused", *settings).err
    for table in ("topics", "topic_overrides", "item_topics"):
        assert open_release(tmp_path / "reused").polars(table).equals(release.polars(table))
