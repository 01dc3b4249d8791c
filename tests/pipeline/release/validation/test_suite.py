"""The suite and the results that a release keeps."""

import json
import shutil
import subprocess
import sys

import pytest

from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.documents.expectation_suite import RESULTS, SUITE, suite_files
from personaworlds.pipeline.release.forgetting.rewrite import without_users
from personaworlds.pipeline.release.publishing.mending import is_whole, mend
from personaworlds.pipeline.release.validation import gx_process
from personaworlds.pipeline.release.validation.distributions import check_distributions
from personaworlds.pipeline.release.validation.shard import ShardResult
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.errors import Failure
from personaworlds.storage.location import Location
from tests import builds

SHARDS = [
    ShardResult(shares={"feed_shares": [("a", 1, 10), ("b", 6, 10), ("c", 3, 10)], "implicit_share": [("all", 1, 4)]}),
    ShardResult(shares={"feed_shares": [("a", 1, 10), ("b", 2, 10), ("c", 3, 10)], "implicit_share": [("all", 3, 4)]}),
]
# The library as its users import it, with none of our shortcuts.
LOAD_AND_RUN = """
import json, sys
import great_expectations as gx, pandas as pd
from great_expectations.core import ExpectationSuiteValidationResultSchema as Results
for suite, results in json.load(sys.stdin):
    suite, kept = gx.ExpectationSuite(**json.loads(suite)), Results().loads(results)
    frame = pd.DataFrame({"feed_shares": [0.1, 0.4, 0.3], "implicit_share": [0.5, None, None]})
    again = gx.get_context(mode="ephemeral").data_sources.pandas_default.read_dataframe(frame).validate(suite)
    assert (kept.success, kept.statistics) == (again.success, again.statistics), (kept, again)
    assert sorted(r.result["observed_value"] for r in kept.results) == sorted(
        r.result["observed_value"] for r in again.results
    )
"""


def observed(results):
    return {
        (r["expectation_config"]["kwargs"]["column"], r["expectation_config"]["type"].split("_")[2]): (
            r["result"]["observed_value"],
            r["success"],
        )
        for r in json.loads(results)["results"]
    }


def test_the_results_hold_each_extreme_over_all_shards():
    checks = check_distributions(SHARDS, users=30, binding=False)
    assert observed(suite_files(checks)[RESULTS]) == {
        ("feed_shares", "min"): (0.1, False),
        ("feed_shares", "max"): (0.4, True),
        ("implicit_share", "min"): (0.5, True),
        ("implicit_share", "max"): (0.5, True),
    }
    assert [(check.passed, check.detail) for check in checks] == [(False, "a: 0.1, expected 0.18 to 0.5"), (True, "")]
    assert suite_files(checks) == suite_files(check_distributions(SHARDS[::-1], users=30, binding=False))


def test_great_expectations_loads_the_files_and_finds_the_same_even_for_too_few_users():
    kept = [suite_files(check_distributions(SHARDS, users, binding=True)) for users in (30, 3)]
    assert [len(json.loads(files[SUITE])["expectations"]) for files in kept] == [4, 0]
    pairs = json.dumps([(files[SUITE], files[RESULTS]) for files in kept])
    environment = builds.environment() | gx_process.ENVIRONMENT
    done = subprocess.run(
        [sys.executable, "-c", LOAD_AND_RUN], input=pairs, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_release_keeps_its_own_figures_and_gets_them_back(simulated_out, tmp_path):
    sound = StoredRelease.read(simulated_out)
    release = StoredRelease.read(shutil.copytree(simulated_out / "1.0.0", tmp_path / "copy"))
    kept = (release.folder / RESULTS).read_bytes()
    assert observed(kept)["claims_per_user", "max"][0] > 0
    assert str(simulated_out.parent).encode() not in kept and sound.manifest.created_at[:4].encode() + b"-" not in kept
    (release.folder / RESULTS).delete()
    assert not is_whole(release)
    mend(release, sound)
    assert (release.folder / RESULTS).read_bytes() == kept


def test_a_release_without_some_users_has_results_of_its_own(simulated_out, tmp_path):
    old = StoredRelease.read(simulated_out)
    new = without_users(old, old.files.user_ids().head(1), 1, Location.of(tmp_path / "draft"))
    before, after = observed((old.folder / RESULTS).read_bytes()), observed(documents(new.manifest)[RESULTS])
    assert after["implicit_share", "min"] != before["implicit_share", "min"]
    assert ("feed_shares", "min") in before.keys() - after.keys()  # It needs 30 users.


def test_a_release_from_before_suites_were_kept_is_whole(simulated_out, tmp_path):
    ignore = shutil.ignore_patterns("expectations")
    release = StoredRelease.read(shutil.copytree(simulated_out / "1.0.0", tmp_path / "copy", ignore=ignore))
    for check in release.manifest.checks:
        check.gx_results = []
    assert is_whole(release)


def test_a_worker_that_has_ended_is_started_again():
    gx_process.preload()
    gx_process._worker().kill()
    assert len(check_distributions(SHARDS, users=30, binding=False)) == 2


def test_a_broken_library_is_one_message(tmp_path, monkeypatch):
    (tmp_path / "great_expectations.py").write_text("raise ImportError('half installed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    gx_process._stop()
    with pytest.raises(Failure, match=r"ImportError half installed.*pip check"):
        check_distributions(SHARDS, users=30, binding=False)
