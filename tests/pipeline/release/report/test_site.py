import shutil
import subprocess
import sys
from collections import Counter

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.reader.release import files_of
from personaworlds.schemas.tables.claims import Basis, Trait
from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Dynamics, Horizon, Polarity, State
from tests import builds
from tests.browsing import page_data, report, user_with

IS_HELD = pl.col("state").is_in(["active", "challenged"])


def final_states(release):
    return release.polars("claim_states").filter(pl.col("valid_to").is_null())


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def paged(site):
    return sorted(file.stem for file in (site / "users").iterdir())


@pytest.fixture
def release(simulated_out):
    return open_release(simulated_out)


def test_the_sample_is_varied_and_the_same_every_time(simulated_out, release, tmp_path):
    first, second = (report(simulated_out, tmp_path / name) for name in "ab")
    assert contents(first) == contents(second)
    assert len(paged(first)) == 12
    courses = release.polars("claims").group_by("user_id").agg(n=pl.col("dynamics").n_unique())
    assert courses.filter(pl.col("user_id").is_in(paged(first)))["n"].mean() > courses["n"].mean()


def test_a_sample_larger_than_the_pool_reads_on(simulated_out, release, tmp_path, monkeypatch):
    monkeypatch.setattr("personaworlds.pipeline.release.report.sample.POOL_USERS", 1)
    assert {files_of(release).shard_of(user) for user in paged(report(simulated_out, tmp_path, "--users", 5))} == {0}
    assert paged(report(simulated_out, tmp_path, "--users", 99)) == sorted(release.polars("users")["user_id"])


def test_the_overview_counts_the_whole_release(simulated_out, release, tmp_path):
    data = page_data(report(simulated_out, tmp_path, "--users", 1) / "index.html")
    assert sum(row["observed"] for row in data["platforms"]) == release.manifest["counts"]["rows_kept"]
    assert sum(row["generated"] for row in data["platforms"]) == len(
        release.polars("events").filter(origin="generated")
    )
    interests = release.polars("claims").filter(kind="interest")
    assert {row["dynamics"]: row["n"] for row in data["dynamics"]} == dict(interests["dynamics"].value_counts().rows())
    held = interests.join(final_states(release), on="claim_id").filter(IS_HELD)
    counts = Counter(held.select(pl.col("topic_ids").list.first(), "polarity").rows())
    for topic in data["topics"]:
        assert (topic["likes"], topic["dislikes"]) == tuple(
            counts[topic["topic_id"], side] for side in ("like", "dislike")
        )
    assert (
        data["topics"][0]["likes"] + data["topics"][0]["dislikes"]
        == held["topic_ids"].list.first().unique_counts().max()
    )


def test_users_with_questions_and_answers_come_first(sites, runs):
    answered = set(pl.read_parquet(runs[0] / "results.parquet")["user_id"])
    assert set(sites("simulated").users[:3]) == answered
    site = sites("dates only")
    asked = set(site.release.polars("questions")["user_id"])
    assert 0 < len(asked) < len(site.users) and set(site.users[: len(asked)]) == asked


def test_holders_are_bounded_and_every_stance_gets_a_turn(simulated_out, release, tmp_path, monkeypatch):
    claims = release.polars("claims").explode("topic_ids").drop_nulls("topic_ids")
    stances = set(claims.select("topic_ids", pl.coalesce("polarity", "kind")).rows())
    user_id = claims["user_id"][0]
    own = claims.filter(user_id=user_id)
    monkeypatch.setattr("personaworlds.pipeline.release.report.topics.MAX_HOLDERS", len(stances) + len(own))
    tables = page_data(report(simulated_out, tmp_path, "--user", user_id) / "topics.html")["tables"]
    holders = pl.DataFrame(tables["holders"])
    assert len(holders) == len(stances) + len(own) < len(claims) == sum(tables["counts"]["n"])
    assert set(holders.select("topic_id", "stance").rows()) == stances
    assert sorted(holders.filter("has_page")["claim_id"]) == sorted(own["claim_id"])


def test_a_run_on_another_release_is_refused(awkward_out, runs, tmp_path):
    for run, cause in ((runs[0], "another release"), (tmp_path / "none", "holds no finished run")):
        result = builds.run("report", awkward_out, "--out", tmp_path, "--runs", run)
        assert (result.status, contents(tmp_path)) == (2, {}) and cause in result.err


def test_every_term_of_the_vocabulary_has_its_meaning(sites):
    terms = sites("format 1").index["terms"]
    groups = {"states": State, "dynamics": Dynamics, "horizons": Horizon, "bases": Basis, "story_sources": Source}
    for group, vocabulary in (groups | {"rules": [*Trait, *Polarity]}).items():
        assert set(terms[group]) == set(vocabulary)


def test_named_users_replace_an_earlier_report_and_nothing_else(simulated_out, release, tmp_path):
    report(simulated_out, tmp_path, "--users", 3)
    a, b = release.polars("users")["user_id"].head(2)
    mine = {"notes.txt": b"mine", "users/abc.html": b"<p>mine"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    found = contents(report(simulated_out, tmp_path, "--user", b[:8], "--user", a, "--user", b))
    shared = {"index.html", "topics.html", "data-docs/results.html", "data-docs/suite.html"}
    assert set(found) == {*shared, f"users/{a}.html", f"users/{b}.html", *mine}
    assert {name: found[name] for name in mine} == mine
    assert [user["user_id"] for user in page_data(tmp_path / "index.html")["users"]] == [b, a]


@pytest.mark.parametrize(
    ("taken", "out", "cause"),
    [
        ("index.html", ".", "not made by personaworlds"),
        ("topics.html", ".", "not made by personaworlds"),
        ("users", ".", "is a file"),
        ("site", "site", "is a file"),
    ],
)
def test_someone_elses_file_is_never_replaced(simulated_out, tmp_path, taken, out, cause):
    (tmp_path / taken).write_text("mine")
    result = builds.run("report", simulated_out, "--out", tmp_path / out)
    assert (result.status, contents(tmp_path)) == (2, {taken: b"mine"})
    assert cause in result.err


@pytest.mark.parametrize("out", ["out", "out/report", "out/1.0.0/report", "link/report", "site"])
def test_nothing_is_written_inside_a_release(awkward_out, tmp_path, out):
    copy = shutil.copytree(awkward_out, tmp_path / "out")
    (tmp_path / "site").mkdir()
    for link in ("link", "site/users"):
        (tmp_path / link).symlink_to(copy)
    result = builds.run("report", copy, "--out", tmp_path / out)
    assert (result.status, contents(copy)) == (2, contents(awkward_out))
    assert "holds only releases" in result.err


def test_an_unknown_user_leaves_no_report(simulated_out, tmp_path):
    result = builds.run("report", simulated_out, "--out", tmp_path, "--user", "nobody")
    assert (result.status, contents(tmp_path)) == (2, {})
    assert "No user has that id" in result.err


def test_a_damaged_id_cannot_name_a_file(awkward_out, tmp_path):
    copy = shutil.copytree(awkward_out, tmp_path / "out")
    for file in copy.glob("*/world/users/*.parquet"):
        pl.read_parquet(file).with_columns(pl.col("user_id") + "/../../../elsewhere").write_parquet(file)
    result = builds.run("report", copy, "--out", tmp_path / "site", "--users", 99)
    assert result.status == 2 and "not a pseudonym" in result.err
    assert [file.name for file in tmp_path.iterdir()] == ["out"]


def test_it_runs_without_beam(awkward_out, tmp_path):
    code = (
        "import sys; from personaworlds.pipeline.cli.main import main; sys.exit(main() or 'apache_beam' in sys.modules)"
    )
    arguments = ["report", awkward_out, "--out", tmp_path, "--user", user_with(awkward_out, 1)]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    assert (tmp_path / "index.html").as_uri() in done.stdout
