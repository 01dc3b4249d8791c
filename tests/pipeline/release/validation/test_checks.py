import json
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from personaworlds.pipeline.release.validation.distributions import check_distributions
from personaworlds.pipeline.release.validation.results import RELEASE_CHECKS, check_shards, merge_results
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.pipeline.release.validation.shard import FILE_CHECKS
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.checks import sql_checks
from personaworlds.schemas.expectations import expectations
from tests import builds
from tests.corrupt import corrupted

CORRUPTIONS = Path(__file__).parent / "corruptions"
# SQL cannot ask for an order of rows; its own test is below.
CHECKS = sorted({*FILE_CHECKS, *RELEASE_CHECKS, *(check.name for check in sql_checks())} - {"sorted_by_user"})
EXPECTATIONS = [expectation.name for expectation in expectations()]
MANY_USERS = 10**6


def inspect(folder, *names):
    release = StoredRelease.read(folder)
    scope = replace(Scope.of(release.manifest), listed=frozenset(names))
    return release, scope, check_shards(release.folder, scope)


def damaged(simulated_out, tmp_path, name):
    return corrupted(simulated_out / "1.0.0", tmp_path / "copy", (CORRUPTIONS / f"{name}.sql").read_text())


def test_a_built_release_passes_every_check(simulated_out):
    result = builds.run("validate", simulated_out, "--json")
    assert result.status == 0
    assert {check["name"] for check in json.loads(result.out) if check["passed"]} >= set(CHECKS)


@pytest.mark.parametrize("name", CHECKS)
def test_each_check_fires_on_a_corrupted_release(simulated_out, tmp_path, name):
    release, scope, shard_results = inspect(damaged(simulated_out, tmp_path, name), name)
    (result,) = merge_results(release.folder, release.manifest, scope, shard_results)
    assert (result.name, result.passed) == (name, False)
    assert "could not run" not in result.detail


@pytest.fixture(scope="module")
def undamaged(simulated_out):
    """The result of each expectation."""
    return {r.name: r for r in check_distributions(inspect(simulated_out, *EXPECTATIONS)[2], MANY_USERS, binding=False)}


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_each_expectation_fires_on_a_corrupted_release(simulated_out, undamaged, tmp_path, name):
    (result,) = check_distributions(inspect(damaged(simulated_out, tmp_path, name), name)[2], MANY_USERS, binding=False)
    assert not result.passed
    assert result.detail != undamaged[name].detail


def test_every_corruption_has_its_check():
    names = {*CHECKS, *EXPECTATIONS}
    assert {file.stem for file in CORRUPTIONS.iterdir()} == names


def test_rows_out_of_user_order_are_found(simulated_out, tmp_path):
    copy = shutil.copytree(simulated_out / "1.0.0", tmp_path / "copy")
    file = copy / "world/users/part-00000.parquet"
    pq.write_table(pq.read_table(file).sort_by([("user_id", "descending")]), file)
    assert inspect(copy, "sorted_by_user")[2][0].offenders == {"sorted_by_user": ["world/users/part-00000.parquet"]}


def test_validate_names_the_check_and_the_keys_but_not_the_text(simulated_out, tmp_path):
    result = builds.run("validate", damaged(simulated_out, tmp_path, "no_contact_details"))
    assert result.status == 1
    assert "no_contact_details" in result.err and "user_id=" in result.err and "seq=" in result.err
    assert "example.com" not in result.err


@pytest.mark.parametrize("content", [None, b"", b"not parquet"])
def test_a_missing_or_unreadable_file_fails_validation(simulated_out, tmp_path, content):
    copy = shutil.copytree(simulated_out / "1.0.0", tmp_path / "copy")
    file = copy / "world/items/part-00001.parquet"
    file.unlink() if content is None else file.write_bytes(content)
    result = builds.run("validate", copy)
    assert result.status == 1
    assert "world/items/part-00001.parquet" in result.err


@pytest.mark.parametrize(
    ("words", "passes"),
    [("Ive just booked it", False), ("Back from Atlantis now", False), ('It says "I booked a trip to Atlantis"', True)],
)
def test_a_booking_or_a_trip_needs_something_behind_it_unless_it_is_quoted(simulated_out, tmp_path, words, passes):
    change = f"DELETE FROM calendar; UPDATE messages SET text = if(speaker = 'user', '{words}', 'x')"
    results = inspect(corrupted(simulated_out / "1.0.0", tmp_path / "copy", change), "mentions_are_founded")[2]
    assert (not results[0].offenders) == passes
